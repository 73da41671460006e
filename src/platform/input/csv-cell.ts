// Turns the text of a CSV cell into the value that JSON would have held.

export interface Column {
  name: string;
  required: boolean;
  /** The JSON types that the field accepts, such as "integer" or "null". */
  types: string[];
}

type Cell = { value: unknown } | { fault: string };

const FLAGS = new Map([
  ...["true", "yes", "1"].map((word) => [word, true] as const),
  ...["false", "no", "0"].map((word) => [word, false] as const),
]);

const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|SPILL!|ERROR!)$/;
const EXPONENT = /^-?\d(?:[.,](\d+))?E\+(\d\d)$/;
/** Digits in groups of three, and perhaps a fraction after another mark: "1,234,567.8" or "1 234,5". */
const GROUPED = /^(-?[1-9]\d{0,2}([,.\s'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;

function readNumber(cell: string, { types }: Column, separator: string): Cell {
  const [, grouped, mark, fraction = ""] = GROUPED.exec(cell) ?? [];
  if (grouped === undefined)
    return { value: /^[+-]?\d+([.,]\d+)?(E[+-]\d+)?$/.test(cell) ? Number(cell.replace(",", ".")) : cell };
  if (/^-?\d+[.,]\d+$/.test(cell)) {
    // One mark before three digits can group them or start a fraction. Where commas separate cells, a comma groups.
    if (separator === "," && mark === "." && types.includes("number")) return { value: Number(cell) };
    if (separator !== "," || mark === ".")
      return { fault: `"${cell}" is ambiguous: write it with no thousands separator, and not with three decimals` };
  }
  return { value: Number(`${grouped.replace(/[^\d-]/g, "")}.${fraction}`) };
}

/** A spreadsheet shows a long number as "1.23457E+11", and saves what it shows. */
function hasLostDigits(cell: string, { types }: Column): boolean {
  const [, fraction = "", exponent] = EXPONENT.exec(cell) ?? [];
  return exponent !== undefined && (types.includes("string") || fraction.length < Number(exponent));
}

/** A cell that is not of its column's type stays text, so that the field's own check says what is wrong. */
export function readCell(cell: string, column: Column, separator: string): Cell {
  const { types } = column;
  if (FORMULA_ERROR.test(cell)) return { fault: `"${cell}" is a formula's error: mend the formula, or empty the cell` };
  if (hasLostDigits(cell, column))
    return { fault: `"${cell}" was rounded by a spreadsheet: format the column as text, and enter it again` };
  if (types.includes("null") && cell.toLowerCase() === "null") return { value: null };
  // Exports, ours included, put an apostrophe before text that a spreadsheet would run as a formula.
  if (types.includes("string")) return { value: cell.replace(/^'(?=[=+\-@])/, "") };
  if (types.includes("integer") || types.includes("number")) return readNumber(cell, column, separator);
  return { value: types.includes("boolean") ? (FLAGS.get(cell.toLowerCase()) ?? cell) : cell };
}
