/** What a call spends: one number for every limit, or an amount of each unit, such as `{tokens: 4000}`. */
export type Cost = number | Amounts;
export type Amounts = Record<string, number>;

export const DEFAULT_UNIT = "requests";

/** What a cost takes from a limit that counts `unit`. A call is one request unless it says otherwise. */
export function amountOf(cost: Cost, unit = DEFAULT_UNIT): number {
  if (typeof cost === "number") return cost;
  return (Object.hasOwn(cost, unit) ? cost[unit] : undefined) ?? (unit === DEFAULT_UNIT ? 1 : 0);
}

/** A cost by unit. A number is spent in each unit that `limits` count. */
export function amountsOf(cost: Cost, limits: { unit?: string }[]): [unit: string, amount: number][] {
  if (typeof cost !== "number") return Object.entries({ [DEFAULT_UNIT]: 1, ...cost });
  const units = limits.map(({ unit = DEFAULT_UNIT }) => unit);
  return units.filter((unit, index) => units.indexOf(unit) === index).map((unit) => [unit, cost]);
}

/** The cost that stands after a settle. A number replaces every unit, and an object only the units that it names. */
export function settledCost(charged: Cost, actual: Cost, limits: { unit?: string }[]): Cost {
  return typeof actual === "number" ? actual : { ...Object.fromEntries(amountsOf(charged, limits)), ...actual };
}
