import type { Delivery } from "../../journal/delivery.ts";
import type { Entry } from "../../journal/entry.ts";
import { backoffMs } from "../../platform/runtime/backoff.ts";
import { DAY_MS, dayOf } from "../../platform/time.ts";

export interface Totals {
  hits: number;
  allowed: number;
  denied: number;
  shadowed: number;
}

/** A key's totals on their way to D1. */
export interface KeyTally {
  /** Absolute totals by days since the epoch: today's, and any that the journal has yet to take. */
  days: Map<number, Totals>;
  journals: number;
  flushMs: number;
  /** Null when the journal has everything. */
  dueMs: number | null;
  failures: number;
}

export const emptyTally = (): KeyTally => ({ days: new Map(), journals: 1, flushMs: 0, dueMs: null, failures: 0 });

/** Today's totals, to be added to. It schedules their delivery. */
export function totalsToChange(tally: KeyTally, delivery: Delivery, nowMs: number): Totals {
  const day = Math.floor(nowMs / DAY_MS);
  // A past day that was delivered must not go again: D1 may have folded its row away, and would count it twice.
  if (tally.dueMs === null && !tally.days.has(day)) tally.days.clear();
  const totals = tally.days.get(day) ?? { hits: 0, allowed: 0, denied: 0, shadowed: 0 };
  tally.days.set(day, totals);
  tally.journals = delivery.journals;
  tally.flushMs = delivery.flushMs;
  tally.dueMs ??= nowMs + delivery.flushMs;
  return totals;
}

const sumOf = (totals: Totals): number => totals.hits + totals.allowed + totals.denied + totals.shadowed;

export function tallyEntries(tally: KeyTally, key: string, life: string): Entry[] {
  return [...tally.days].map(([day, totals]) => ({
    table: "keyTotals",
    id: `${life}:${day}`,
    revision: sumOf(totals),
    row: { key, day: dayOf(day * DAY_MS), life, ...totals },
  }));
}

/** The journal took `entries`. Whatever was added while they travelled is due after another interval. */
export function tallyDelivered(tally: KeyTally, entries: Entry[], nowMs: number): void {
  const days = [...tally.days];
  const unchanged = days.filter(([, totals], index) => sumOf(totals) === entries[index]?.revision);
  for (const [day] of unchanged) {
    if (day < Math.floor(nowMs / DAY_MS)) tally.days.delete(day);
  }
  tally.failures = 0;
  tally.dueMs = unchanged.length === days.length ? null : nowMs + tally.flushMs;
}

export function tallyFailed(tally: KeyTally, nowMs: number): void {
  tally.dueMs = nowMs + backoffMs(++tally.failures);
}
