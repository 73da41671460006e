import { hourExpiryMs } from "../../core/hourly-set.ts";
import { hourOf } from "../../platform/time.ts";

/** How many of a key's ids expire at each time. They expire on the hour, so there are few such times. */
export type IdCounts = Map<number, number>;

/** An id is remembered for the rest of its clock hour, and the whole of the next. */
export const idExpiryMs = (usedMs: number): number => hourExpiryMs(hourOf(usedMs));

export function countLiveIds(counts: IdCounts, nowMs: number): number {
  let live = 0;
  for (const [expiresMs, ids] of counts) {
    if (expiresMs > nowMs) live += ids;
    else counts.delete(expiresMs);
  }
  return live;
}

export function addIds(counts: IdCounts, expiresMs: number, ids: number): void {
  counts.set(expiresMs, (counts.get(expiresMs) ?? 0) + ids);
}
