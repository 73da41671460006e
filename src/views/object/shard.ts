// What a shard does. The state is changed in place, and the object saves it.
import { hourDeletionMs, hourExpiryMs } from "../../core/hourly-set.ts";
import { MAX_WAITING_CELLS } from "../../platform/bounds/bursts.ts";
import { VIEW_TICK_MS } from "../../platform/bounds/views.ts";
import type { StateFormat } from "../../platform/objects/object-store.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { countCells } from "../burst/cells.ts";
import type { ReportReply, Tally } from "./home.ts";
import { admitView, dueBy, type Intake, isBacklogged, newIntake, noArrivals, type Report } from "./intake.ts";
import type { ShardPlace } from "./splits.ts";

export interface ShardState extends Intake {
  place: ShardPlace;
  /** Whether it has taken over the viewers that home counted before the split. It judges nothing until then. */
  adopted: boolean;
  /** The tally on its way home. It is sent unchanged until home has it. */
  tally: Tally | null;
  tallies: number;
  nextShards?: number;
}

export const newShardState = (report: Report, place: ShardPlace, life: string): ShardState => ({
  ...newIntake(report, life),
  place,
  adopted: false,
  tally: null,
  tallies: 0,
});

export function takeShardReport(state: ShardState, rows: Rows, report: Report, nowMs: number): ReportReply {
  if (nowMs >= hourExpiryMs(report.hour)) return "expired";
  if (isBacklogged(state, report) || countCells(state.arrivals.cells) >= MAX_WAITING_CELLS) return "backlog";
  admitView(state, rows, report, nowMs);
  dueBy(state, nowMs + VIEW_TICK_MS);
  return state.nextShards ? { nextShards: state.nextShards } : "taken";
}

/** The tally to send next, if there is anything to tell. Save before sending it. */
export function nextTally(state: ShardState): Tally | null {
  if (!state.tally && state.arrivals.days.size > 0) {
    state.tally = { number: ++state.tallies, arrivals: state.arrivals };
    state.arrivals = noArrivals();
  }
  return state.tally;
}

export const hasToldAll = (state: ShardState): boolean => !state.tally && state.arrivals.days.size === 0;

export const hasPassedAllOn = (state: ShardState): boolean => hasToldAll(state) && state.outbox.views === 0;

export const isShardSpent = (state: ShardState, nowMs: number): boolean =>
  hasPassedAllOn(state) && nowMs >= hourDeletionMs(state.place.hour);

export const SHARD_FORMAT: StateFormat<ShardState> = {
  format: 1,
  pack: (state) => state,
  unpack: (state) => state,
  wakeAtMs: (state) => state.dueMs ?? hourDeletionMs(state.place.hour),
};
