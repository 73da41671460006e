import { claimEqual, sum } from "./claims.js";

/** Each call is charged once, and is in its key's usage once. */
export function checkLongTail({ calls }, used, usage) {
  for (const [key, own] of Map.groupBy(calls, (call) => call.key)) {
    const cost = sum(own, (call) => call.cost);
    const days = usage.filter((row) => row.key === key);
    claimEqual(used[key], cost, `Rules 1 and 5: what "${key}" has been charged`);
    claimEqual(
      sum(days, (row) => row.allowed),
      own.length,
      `Rules 1 and 5: the allowed calls in the usage of "${key}"`,
    );
    claimEqual(
      sum(days, (row) => row.used.requests ?? 0),
      cost,
      `Rules 1 and 5: the cost in the usage of "${key}"`,
    );
  }
}

/** Usage is kept by day and totals for all time, but by other paths. They must agree. */
export function checkUsage(totals, usage) {
  for (const [key, total] of Object.entries(totals)) {
    const days = usage.filter((row) => row.key === key);
    for (const field of ["hits", "allowed"])
      claimEqual(
        sum(days, (row) => row[field]),
        total[field],
        `Rules 1 and 5: the ${field} in the usage of "${key}"`,
      );
  }
}
