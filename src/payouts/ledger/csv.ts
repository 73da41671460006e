import { stringify } from "csv-stringify/browser/esm/sync";
import { CSV_QUERY_ROWS } from "../../platform/bounds/payouts.ts";
import { DROP_REASONS } from "../reasons.ts";
import type { MonthHeader, StatementRow, VideoRow } from "../schemas.ts";
import { textStream } from "../text-stream.ts";

type Cell = string | number | null;

/** A file's columns by name. Finance builds on their positions, so a new one goes at the end. */
export type Columns<Row> = Record<string, (row: Row, header: MonthHeader) => Cell>;

const fields = <Name extends string>(...names: Name[]): Columns<Record<Name, Cell>> =>
  Object.fromEntries(names.map((name) => [name, (row) => row[name]]));

const OF_MONTH: Columns<unknown> = {
  currency: (_, { currency }) => currency,
  month: (_, { month }) => month,
  closed: (_, { closed }) => String(closed),
};

export const STATEMENT_COLUMNS: Columns<StatementRow> = {
  ...fields("creator", "views", "micros", "adjustmentMicros", "carriedInMicros", "payMinorUnits", "carriedOutMicros"),
  ...OF_MONTH,
  minorUnitDigits: (_, { minorUnitDigits }) => minorUnitDigits,
};

export const VIDEO_COLUMNS: Columns<VideoRow> = {
  ...fields("creator", "video", "logged", "views", "micros", "adjustmentMicros"),
  ...OF_MONTH,
  ...Object.fromEntries(DROP_REASONS.map((reason) => [reason, ({ dropped }: VideoRow) => dropped[reason] ?? 0])),
};

/**
 * A spreadsheet runs a cell that starts with one of these signs, and some first trim it. One that expects another
 * separator starts a cell there, quoted or not. A name that has the mark already gets another, so no two become one.
 */
const FORMULA_START = /(?<=^|[;\t\r\n])(?=['"]*\s*[=+\-@＝＋－＠])|^(?=[\t\r])/g;

const asText = (value: string): string => value.replace(FORMULA_START, "'");

/** A semicolon or a tab is a separator to some spreadsheets, so it is quoted too. */
const toCsv = (records: Cell[][]): string => stringify(records, { cast: { string: asText }, quoted_match: /[;\t\r]/ });

/** Streams every row. `read` gives up to `rows` of them, after the one that it is handed. */
export async function csvReply<Row>(
  name: string,
  header: MonthHeader,
  columns: Columns<Row>,
  read: (last: Row | undefined, rows: number) => Promise<Row[]>,
): Promise<Response> {
  // Read before the reply begins, so that a fault here is an error rather than an empty file.
  let rows = await read(undefined, CSV_QUERY_ROWS);
  async function* parts(): AsyncGenerator<string> {
    yield toCsv([Object.keys(columns)]);
    while (rows.length > 0) {
      yield toCsv(rows.map((row) => Object.values(columns).map((cell) => cell(row, header))));
      rows = rows.length < CSV_QUERY_ROWS ? [] : await read(rows.at(-1), CSV_QUERY_ROWS);
    }
  }
  return new Response(textStream(parts()), {
    headers: {
      "content-type": "text/csv; charset=utf-8",
      "content-disposition": `attachment; filename="${name}-${header.month}.csv"`,
    },
  });
}
