import type { ComponentChildren } from "preact";
import { count } from "../format.ts";

/** A `bar` repeats a figure, and is left out on a phone. The headings of `bar` and `actions` are only read aloud. */
type Kind = "number" | "bar" | "actions";

export type Column<Row> = [heading: string, cell: (row: Row) => ComponentChildren, kind?: Kind];

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** The first names each row. */
  columns: (Column<Row> | false)[];
  /** Keeps the keyboard's focus in its row when the rows change. By default a row is known by its position. */
  rowKey?: (row: Row) => string;
}

/** More columns than this do not fit a phone, where each row then becomes a block of labelled values. */
const PHONE_COLUMNS = 3;

export function Table<Row>({ label, rows, columns, rowKey }: TableProps<Row>) {
  const shown = columns.filter((column) => column !== false);
  const isWide = shown.filter(([, , kind]) => kind !== "bar").length > PHONE_COLUMNS;
  const cells = (row: Row) =>
    shown.map(([heading, cell, kind], index) => {
      const value = cell(row);
      const content = typeof value === "number" ? count(value) : value;
      return index === 0 ? (
        <th key={heading} scope="row">
          {content}
        </th>
      ) : (
        <td key={heading} class={kind && `${kind}-cell`} data-label={heading}>
          {content}
        </td>
      );
    });
  return (
    <div class={isWide ? "table wide" : "table"}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(([heading, , kind]) => (
              <th key={heading} scope="col" class={kind && `${kind}-cell`}>
                <span class={kind === "bar" || kind === "actions" ? "unseen" : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey?.(row) ?? index}>{cells(row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
