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
export function amountsOf(cost: Cost, limits: { unit?: string }[]): Amounts {
  if (typeof cost !== "number") return { [DEFAULT_UNIT]: 1, ...cost };
  return Object.fromEntries(limits.map(({ unit = DEFAULT_UNIT }) => [unit, cost]));
}

/** The cost that stands after a settle. A number replaces every unit, and an object only the units that it names. */
export const settledCost = (charged: Cost, actual: Cost, limits: { unit?: string }[]): Cost =>
  typeof actual === "number" ? actual : { ...amountsOf(charged, limits), ...actual };
