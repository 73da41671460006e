import { expect, test } from "vitest";
import { amount, parseAmount } from "../../src/browser/dashboard/format.ts";

test.for([
  ["2.35", 3, 2350],
  [" 1,250.50 ", 6, 1_250_500_000],
  ["1 000", 0, 1000],
  [".07", 2, 7],
  ["1.1000", 2, 110],
  ["−3", 0, -3],
  ["1,50", 2, undefined],
  ["0,500", 3, undefined],
  ["1.000", 0, undefined],
  ["0.0001", 3, undefined],
  ["1e3", 0, undefined],
  [".", 2, undefined],
  ["9999999999999", 6, undefined],
])("%j with %i decimals is read as %s", ([text, digits, units]) => {
  expect(parseAmount(text, digits)).toBe(units);
});

test("the largest amount is shown and read back exactly", () => {
  const shown = amount(Number.MAX_SAFE_INTEGER, 6);
  expect([shown, parseAmount(shown, 6)]).toEqual(["9,007,199,254.740991", Number.MAX_SAFE_INTEGER]);
});
