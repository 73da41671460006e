// Checks rows against one schema, whether they came as CSV or as a JSON array. It runs in the Worker and on Node.
import * as z from "zod";
import { badLine, readCsv } from "./csv.ts";
import type { Column } from "./csv-cell.ts";
import { invalid, Problem } from "./problem.ts";
import { fieldErrors, validate } from "./validate.ts";

export interface Rows<Row> {
  rows: Row[];
  /** The titles of the CSV columns that were left out. */
  ignored: string[];
  /** A 422 for a fault that is found later. It names the row's line, or its index in the array. */
  fault(index: number, field: string, message: string, code?: string): Problem;
}

function typesOf(field: z.core.JSONSchema._JSONSchema): string[] {
  if (typeof field === "boolean") return [];
  return [field.type ?? [], ...(field.anyOf ?? field.oneOf ?? []).map(typesOf)].flat();
}

/** A column for each field of an object's schema. */
export function columnsOf(row: z.ZodType): Column[] {
  const { properties = {}, required = [] } = z.toJSONSchema(row, { io: "input", unrepresentable: "any" });
  return Object.entries(properties).map(([name, field]) => ({
    name,
    required: required.includes(name),
    types: typesOf(field),
  }));
}

const tooMany = (maxRows: number): Problem =>
  new Problem(413, "too_many_rows", `The body is over ${maxRows} rows. Send it in smaller parts.`);

export function csvRows<Row>(text: string, row: z.ZodType<Row>, maxRows = Number.POSITIVE_INFINITY): Rows<Row> {
  const rows: Row[] = [];
  const lines: number[] = [];
  const ignored = readCsv(text, columnsOf(row), (fields, line) => {
    if (rows.length === maxRows) throw tooMany(maxRows);
    const result = row.safeParse(fields);
    if (!result.success) throw badLine(line, fieldErrors(result.error, ""));
    rows.push(result.data);
    lines.push(line);
  });
  return {
    rows,
    ignored,
    fault: (index, field, message, code) => badLine(lines[index] ?? 0, [{ field, message }], 422, code),
  };
}

export function jsonRows<Row>(value: unknown, row: z.ZodType<Row>, maxRows = Number.POSITIVE_INFINITY): Rows<Row> {
  if (Array.isArray(value) && value.length > maxRows) throw tooMany(maxRows);
  return {
    rows: validate(z.array(row, { error: "must be an array of rows, or CSV sent as text/csv" }), value),
    ignored: [],
    fault: (index, field, message, code) => invalid(`${index}.${field}`, message, code),
  };
}
