// When a video splits, and for which hours.
import { HourlySet, objectIndexOf, SET_PAGES } from "../../core/hourly-set.ts";
import { SLICE_MEMBERS } from "../../platform/bounds/views.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { hourOf, MINUTE_MS, secondOf } from "../../platform/time.ts";
import type { Intake } from "./intake.ts";

export interface Split {
  /** Never changes once it is recorded. */
  shards: number;
  /** For each shard that has reported, the number of its last tally. */
  tallies: Map<number, number>;
}

export interface Splitting extends Intake {
  splits: Map<number, Split>;
  /** Reports that the home object judged in one second. */
  load: { second: number; reports: number };
}

/** A video that is still hot this close to the hour is split for the next in advance, so that its crowd never meets at home. */
const SPLIT_AHEAD_MS = 2 * MINUTE_MS;

function recordSplit({ splits, settings }: Splitting, hour: number): void {
  if (settings.shards > 1 && !splits.has(hour)) splits.set(hour, { shards: settings.shards, tallies: new Map() });
}

/** Counts a report that home judged. Enough in one second split every hour that has live tokens. */
export function noteLoad(state: Splitting, reportHour: number, nowMs: number): void {
  const second = secondOf(nowMs);
  state.load = { second, reports: (state.load.second === second ? state.load.reports : 0) + 1 };
  if (state.load.reports < state.settings.splitAt) return;
  for (const hour of [hourOf(nowMs) - 1, hourOf(nowMs), reportHour]) recordSplit(state, hour);
}

export function splitAhead(state: Splitting, viewsLastMinute: number, nowMs: number): void {
  const hour = hourOf(nowMs + SPLIT_AHEAD_MS);
  if (hour > hourOf(nowMs) && viewsLastMinute >= 30 * state.settings.splitAt) recordSplit(state, hour);
}

export interface ShardPlace {
  hour: number;
  index: number;
  shards: number;
}

export interface Slice {
  members: string[];
  /** Where to go on from, or null at the end. */
  nextPart: number | null;
}

/** Some of the viewers that home counted before the split and that now belong to one shard. */
export function sliceFor(state: Splitting, rows: Rows, { hour, index, shards }: ShardPlace, fromPart: number): Slice {
  const members: string[] = [];
  for (const [part, some] of new HourlySet(state.viewers, rows).parts(hour, fromPart)) {
    members.push(...some.filter((member) => objectIndexOf(member, shards) === index));
    if (members.length >= SLICE_MEMBERS && part + 1 < SET_PAGES) return { members, nextPart: part + 1 };
  }
  return { members, nextPart: null };
}
