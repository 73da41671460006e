// Judging one reported view. A video's home object and its shards do it alike.

import type { BurstSettings } from "../../config/settings/bursts.ts";
import { HourlySet, type HourlySetState, MEMBER_DIGITS } from "../../core/hourly-set.ts";
import { appendLine, emptyOutbox, type Outbox } from "../../journal/outbox.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { isoTime, secondOf } from "../../platform/time.ts";
import { addCell, type Cells } from "../burst/cells.ts";
import { sourceOf } from "../hold-scope.ts";
import type { LoggedView } from "../log-line.ts";

/** The settings that a video's objects need. They come with each report, so objects never read D1. */
export interface ObjectSettings {
  splitAt: number;
  shards: number;
  journals: number;
  journalBacklog: number;
  videoBacklog: number;
  burst: BurstSettings;
}

/** A view whose token was good. */
export interface Report {
  view: LoggedView;
  /** The clock hour in which the play began. */
  hour: number;
  bot: boolean;
  settings: ObjectSettings;
}

/** RPC carries a string for much less than an object. */
export const packReport = (report: Report): string => JSON.stringify(report);
export const unpackReport = (packed: string): Report => JSON.parse(packed);

export interface Received {
  accepted: number;
  repeats: number;
  bots: number;
}

/** What was received since the checker last looked. */
export interface Arrivals {
  cells: Cells;
  days: Map<string, Received>;
}

export interface Intake {
  video: string;
  /** Random, and new each time the object starts from nothing. */
  life: string;
  settings: ObjectSettings;
  viewers: HourlySetState;
  outbox: Outbox;
  arrivals: Arrivals;
  /** When there is next something to pass on. */
  dueMs: number | null;
  failures: number;
}

export const noArrivals = (): Arrivals => ({ cells: new Map(), days: new Map() });

export function newIntake({ view, settings }: Report, life: string): Intake {
  return {
    video: view.video,
    life,
    settings,
    viewers: new Map(),
    outbox: emptyOutbox(),
    arrivals: noArrivals(),
    dueMs: null,
    failures: 0,
  };
}

export function addReceived(days: Map<string, Received>, day: string, more: Partial<Received>): void {
  const received = days.get(day) ?? { accepted: 0, repeats: 0, bots: 0 };
  received.accepted += more.accepted ?? 0;
  received.repeats += more.repeats ?? 0;
  received.bots += more.bots ?? 0;
  days.set(day, received);
}

export function dueBy(intake: Intake, atMs: number): void {
  intake.dueMs = Math.min(intake.dueMs ?? atMs, atMs);
}

export const memberOf = (viewer: string): string => viewer.slice(0, MEMBER_DIGITS);

/** A full backlog refuses repeats and bots too, or the reply would tell them apart. */
export const isBacklogged = ({ outbox }: Intake, { settings }: Report): boolean =>
  outbox.views >= settings.videoBacklog;

/** Checks for a repeat and records the view in one step. Says whether the view was accepted. */
export function admitView(intake: Intake, rows: Rows, { view, hour, bot, settings }: Report, nowMs: number): boolean {
  const day = view.at.slice(0, 10);
  const accepted = !bot && new HourlySet(intake.viewers, rows).add(hour, memberOf(view.viewer));
  intake.settings = settings;
  addReceived(intake.arrivals.days, day, { [accepted ? "accepted" : bot ? "bots" : "repeats"]: 1 });
  if (!accepted) return false;
  appendLine(intake.outbox, rows, day, JSON.stringify({ ...view, receivedAt: isoTime(nowMs) }));
  addCell(intake.arrivals.cells, { second: secondOf(nowMs), day, ...sourceOf(view), views: 1 });
  return true;
}
