// What a video's home object does. The state is changed in place, and the object saves it.
import { Ring } from "../../core/counters/ring.ts";
import { HourlySet, hourDeletionMs, hourExpiryMs } from "../../core/hourly-set.ts";
import { MAX_WAITING_CELLS } from "../../platform/bounds/bursts.ts";
import { VIEW_TICK_MS } from "../../platform/bounds/views.ts";
import type { StateFormat } from "../../platform/objects/object-store.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { hourOf, SECOND_MS, secondOf } from "../../platform/time.ts";
import { addCell, countCells, listCells } from "../burst/cells.ts";
import { LAG_SECONDS, WINDOW_SECONDS } from "../burst/rule.ts";
import { type Arrivals, addReceived, admitView, dueBy, isBacklogged, newIntake, type Report } from "./intake.ts";
import { type Reviewing, reviewArrivals } from "./review.ts";
import { noteLoad, type ShardPlace, type Splitting, splitAhead } from "./splits.ts";

export interface HomeState extends Splitting, Reviewing {
  /** Accepted views, by the second in which they arrived. */
  ring: Ring;
  /** Set while an expired hour waits for its shards. */
  sweepNotBeforeMs: number;
}

export type ReportFault = "expired" | "backlog";

/** `shards` sends the report on to a shard. `nextShards` means taken, and tells of the next hour's split. */
export type ReportReply = "taken" | { shards?: number; nextShards?: number } | ReportFault;

/** A shard's arrivals, numbered so that a repeat is recognised. */
export interface Tally {
  number: number;
  arrivals: Arrivals;
}

export function newHomeState(report: Report, life: string): HomeState {
  return {
    ...newIntake(report, life),
    splits: new Map(),
    load: { second: 0, reports: 0 },
    totals: new Map(),
    ring: new Ring(),
    sweepNotBeforeMs: 0,
  };
}

function afterArrivals(state: HomeState, rows: Rows, nowMs: number): void {
  // No hold can open on a quiet video, so it wakes only when its first view can be shown.
  const busy = state.ring.count(secondOf(nowMs), WINDOW_SECONDS) >= state.settings.burst.minViews;
  dueBy(state, busy ? nowMs + VIEW_TICK_MS : (secondOf(nowMs) + LAG_SECONDS) * SECOND_MS);
  if (countCells(state.arrivals.cells) >= MAX_WAITING_CELLS) reviewArrivals(state, rows, nowMs);
}

/** Judges a report of an hour that is not split. */
export function takeReport(state: HomeState, rows: Rows, report: Report, nowMs: number): ReportReply {
  if (nowMs >= hourExpiryMs(report.hour)) return "expired";
  if (isBacklogged(state, report)) return "backlog";
  if (admitView(state, rows, report, nowMs)) state.ring.hit(secondOf(nowMs));
  noteLoad(state, report.hour, nowMs);
  afterArrivals(state, rows, nowMs);
  return "taken";
}

export function takeTally(
  state: HomeState,
  rows: Rows,
  { hour, index }: ShardPlace,
  tally: Tally,
  nowMs: number,
): void {
  // An hour is forgotten only once its shards have nothing left, so a tally for an unknown one is a repeat.
  const split = state.splits.get(hour);
  if (!split || tally.number <= (split.tallies.get(index) ?? 0)) return;
  split.tallies.set(index, tally.number);
  for (const [day, received] of tally.arrivals.days) addReceived(state.arrivals.days, day, received);
  for (const cell of listCells(tally.arrivals.cells)) {
    addCell(state.arrivals.cells, cell);
    state.ring.hit(Math.min(cell.second, secondOf(nowMs)), cell.views);
  }
  splitAhead(state, state.ring.count(secondOf(nowMs), WINDOW_SECONDS), nowMs);
  afterArrivals(state, rows, nowMs);
  dueBy(state, nowMs + VIEW_TICK_MS);
}

export const liveHours = (state: HomeState): number[] => [
  ...new Set([...state.viewers.keys(), ...state.splits.keys()]),
];

export function dropHour(state: HomeState, rows: Rows, hour: number): void {
  new HourlySet(state.viewers, rows).drop(hour);
  state.splits.delete(hour);
}

export const shardsNow = (state: HomeState, nowMs: number): number => state.splits.get(hourOf(nowMs))?.shards ?? 1;

export const isHomeSpent = (state: HomeState): boolean => state.dueMs === null && liveHours(state).length === 0;

export type PackedHomeState = Omit<HomeState, "ring"> & { ring: Float64Array };

export const HOME_FORMAT: StateFormat<HomeState, PackedHomeState> = {
  format: 1,
  pack: (state) => ({ ...state, ring: state.ring.pack() }),
  unpack: (packed) => ({ ...packed, ring: Ring.unpack(packed.ring) }),
  wakeAtMs(state, nowMs) {
    if (isHomeSpent(state)) return nowMs;
    const sweeps = liveHours(state).map((hour) => Math.max(hourDeletionMs(hour), state.sweepNotBeforeMs));
    return Math.min(state.dueMs ?? Number.POSITIVE_INFINITY, ...sweeps);
  },
};
