// Runs the burst checker for a video, and turns what it finds into entries for D1.
import type { Entry } from "../../journal/entry.ts";
import { VIEW_TICK_MS } from "../../platform/bounds/views.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { DAY_MS, dayOf, SECOND_MS, secondOf } from "../../platform/time.ts";
import { listCells } from "../burst/cells.ts";
import { type Checker, newChecker, nextReviewSecond, review, upgradeChecker } from "../burst/checker.ts";
import type { Hold, HoldStatus } from "../burst/hold.ts";
import { dueBy, type Intake, noArrivals, type Received } from "./intake.ts";

interface DayTotals extends Received {
  cleared: number;
}

export interface Reviewing extends Intake {
  /** Absolute totals of this life by day, each with the revision that the journal has. */
  totals: Map<string, { totals: DayTotals; delivered: number }>;
}

/** The checker is large, and changes only once a tick, so it has a row of its own. */
interface CheckerRow {
  checker: Checker;
  /** For each hold, the revision that the journal has. */
  delivered: Map<string, number>;
}

const CHECKER_KEY = "checker";
/** A hold that has ended is kept this long for the tallies of late shards. */
const ENDED_HOLD_SECONDS = 600;

function checkerRow(rows: Rows): CheckerRow {
  const row = rows.get<CheckerRow>(CHECKER_KEY);
  return row ? { ...row, checker: upgradeChecker(row.checker) } : { checker: newChecker(), delivered: new Map() };
}

const revisionOf = ({ accepted, repeats, bots, cleared }: DayTotals): number => accepted + repeats + bots + cleared;

function addTotals(state: Reviewing, day: string, more: Partial<DayTotals>): void {
  const entry = state.totals.get(day) ?? { totals: { accepted: 0, repeats: 0, bots: 0, cleared: 0 }, delivered: 0 };
  for (const field of ["accepted", "repeats", "bots", "cleared"] as const) entry.totals[field] += more[field] ?? 0;
  state.totals.set(day, entry);
}

function holdEntry(video: string, { id, revision, openedSecond, scope, status, reason, evidence, views }: Hold): Entry {
  const row = {
    id,
    video,
    revision,
    openedMs: openedSecond * SECOND_MS,
    scope,
    status,
    evidence: { ...evidence, reason },
    views,
  };
  return { table: "holds", id, revision, row: structuredClone(row) };
}

/** Reviews what has arrived, and returns the entries that the journal has yet to take. */
export function reviewArrivals(state: Reviewing, rows: Rows, nowMs: number): Entry[] {
  const { video, life, arrivals, settings } = state;
  const { checker, delivered } = checkerRow(rows);
  state.arrivals = noArrivals();
  for (const [day, received] of arrivals.days) addTotals(state, day, received);
  for (const [day, cleared] of review(checker, life, listCells(arrivals.cells), secondOf(nowMs), settings.burst)) {
    addTotals(state, day, { cleared });
  }

  const isUndelivered = (hold: Hold): boolean => hold.revision !== delivered.get(hold.id);
  checker.holds = checker.holds.filter((hold) => {
    const kept =
      isUndelivered(hold) || (hold.scope.untilSecond ?? checker.atSecond) > checker.atSecond - ENDED_HOLD_SECONDS;
    if (!kept) delivered.delete(hold.id);
    return kept;
  });
  rows.put(CHECKER_KEY, { checker, delivered } satisfies CheckerRow);
  const nextSecond = nextReviewSecond(checker, settings.burst);
  if (nextSecond !== null) dueBy(state, Math.max(nextSecond * SECOND_MS, nowMs + VIEW_TICK_MS));

  const days = [...state.totals].filter(([, entry]) => revisionOf(entry.totals) !== entry.delivered);
  return [
    ...days.map(
      ([day, { totals }]): Entry => ({
        table: "videoTotals",
        id: `${life}:${day}`,
        revision: revisionOf(totals),
        row: { video, day, life, ...totals },
      }),
    ),
    ...checker.holds.filter(isUndelivered).map((hold) => holdEntry(video, hold)),
  ];
}

/** The journal took `entries`. Days that ended well before `oldestLiveMs` can no longer change, and are let go. */
export function entriesDelivered(state: Reviewing, rows: Rows, entries: Entry[], oldestLiveMs: number): void {
  for (const [day, entry] of state.totals) {
    entry.delivered = entries.find(({ id }) => id === `${state.life}:${day}`)?.revision ?? entry.delivered;
    if (entry.delivered === revisionOf(entry.totals) && day < dayOf(oldestLiveMs - DAY_MS)) state.totals.delete(day);
  }
  const holds = entries.filter(({ table }) => table === "holds");
  if (holds.length === 0) return;
  const row = checkerRow(rows);
  for (const { id, revision } of holds) row.delivered.set(id, revision);
  rows.put(CHECKER_KEY, row);
}

/** Applies an operator's verdict to a hold that the checker still has, which ends its pause. */
export function overrule(state: Reviewing, rows: Rows, id: string, status: HoldStatus, nowMs: number): void {
  const row = checkerRow(rows);
  const hold = row.checker.holds.find((each) => each.id === id);
  if (!hold) return;
  Object.assign(hold, { status, reason: "operator", revision: hold.revision + 1 });
  rows.put(CHECKER_KEY, row);
  dueBy(state, nowMs);
}
