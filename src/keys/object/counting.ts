import type { Ring } from "../../core/counters/ring.ts";
import { HourlySet, type HourlySetState } from "../../core/hourly-set.ts";
import type { Delivery } from "../../journal/delivery.ts";
import { MAX_LIVE_IDS } from "../../platform/bounds/hits.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { hourOf, secondOf } from "../../platform/time.ts";
import { type KeyTally, totalsToChange } from "./totals.ts";

/** What a key's object keeps in order to count hits. */
export interface Counting {
  ring: Ring;
  ids: HourlySetState;
  tally: KeyTally;
}

export interface ObjectHit {
  count: number;
  at?: number;
  /** The hashed id. */
  member?: string;
}

export type HitsOutcome = number | "too_many_ids" | "counter_full";

export function knowsId(counting: Counting, rows: Rows, member: string, nowMs: number): boolean {
  const ids = new HourlySet(counting.ids, rows);
  return ids.has(hourOf(nowMs), member) || ids.has(hourOf(nowMs) - 1, member);
}

/** Adds the hits whose ids are new, all or none, and returns how many that made. */
export function countHits(
  counting: Counting,
  rows: Rows,
  hits: ObjectHit[],
  delivery: Delivery,
  nowMs: number,
): HitsOutcome {
  const [hour, nowSecond] = [hourOf(nowMs), secondOf(nowMs)];
  const newIds = new Set<string>();
  const fresh = hits.filter(
    ({ member }) => !member || (!newIds.has(member) && !knowsId(counting, rows, member, nowMs) && newIds.add(member)),
  );
  const added = fresh.reduce((sum, { count }) => sum + count, 0);
  if (added === 0) return 0;

  const ids = new HourlySet(counting.ids, rows);
  if (newIds.size > 0 && ids.size(hour) + ids.size(hour - 1) + newIds.size > MAX_LIVE_IDS) return "too_many_ids";
  const totals = totalsToChange(counting.tally, delivery, nowMs);
  if (totals.hits + added > Number.MAX_SAFE_INTEGER) return "counter_full";

  totals.hits += added;
  for (const member of newIds) ids.add(hour, member);
  for (const { count, at = nowSecond } of fresh) counting.ring.hit(Math.min(at, nowSecond), count);
  return added;
}
