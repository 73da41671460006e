import { parseArgs } from "node:util";

/** Reads a numeric flag for each of `defaults`. Other arguments pick the workloads whose names contain one of them. */
export function readArguments(defaults) {
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }]));
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const numbers = Object.entries({ ...defaults, ...values }).map(([name, value]) => {
    if (!(value > 0)) throw new Error(`--${name} must be a number above 0`);
    return [name, Number(value)];
  });
  const wanted = (name) =>
    positionals.length === 0 || positionals.some((part) => name.toLowerCase().includes(part.toLowerCase()));
  return { ...Object.fromEntries(numbers), wanted };
}
