// The burst checker stands between accepted views and the public count. It works in the time that views
// arrived, so a late alarm reaches the verdicts that a punctual one would have.

import type { BurstSettings } from "../../config/settings/bursts.ts";
import { MAX_ACTIVE_HOLDS } from "../../platform/bounds/bursts.ts";
import { covers } from "../hold-scope.ts";
import { type Baseline, emptyBaseline } from "./baseline.ts";
import { addTo, type Cell } from "./cells.ts";
import {
  type Comparison,
  compare,
  LAG_SECONDS,
  type Minute,
  minuteOf,
  targetOf,
  WINDOW_SECONDS,
  wholeNetwork,
} from "./comparison.ts";
import {
  firstUnsettled,
  type Hold,
  hasLeftRelease,
  heldViews,
  isActive,
  isCalm,
  isOpen,
  levelOf,
  newHold,
  type WatchedCell,
} from "./hold.ts";
import { learnReleased, learnSecond } from "./learning.ts";
import { isSpread } from "./spread.ts";
import { findSuspect, isRestSuspect, SMALL_PART } from "./suspicion.ts";
import { findingOf } from "./verdict.ts";

/** How often a hold that has its verdict looks whether its burst is over. */
const CALM_CHECK_SECONDS = 10;

export interface Checker {
  /** The last minute's views, and any not yet settled. */
  cells: WatchedCell[];
  atSecond: number;
  baseline: Baseline;
  /** Oldest first. */
  holds: Hold[];
  holdsOpened: number;
  /** Unsuspected views that wait for an open hold's verdict, by day. */
  paused: Map<string, number>;
}

export const newChecker = (): Checker => ({
  cells: [],
  atSecond: 0,
  baseline: emptyBaseline(),
  holds: [],
  holdsOpened: 0,
  paused: new Map(),
});

const holdOver = ({ holds }: Checker, cell: Cell): Hold | undefined =>
  holds.find(({ scope }) => covers(scope, cell, cell.second));
const minuteTo = ({ cells, holds, baseline }: Checker, second: number): Minute =>
  minuteOf(
    cells,
    holds.map(({ scope }) => scope),
    baseline,
    second,
  );

function compareHeld(checker: Checker, hold: Hold, minute: Minute): Comparison {
  const own = minute.cells.filter((cell) => cell.network === hold.scope.network && holdOver(checker, cell) === hold);
  return compare(minute, targetOf(hold.scope), own);
}

function settle(checker: Checker, second: number): void {
  const open = checker.holds.filter(isOpen).filter(isActive);
  for (const cell of checker.cells) {
    if (cell.settled || cell.second > second - LAG_SECONDS) continue;
    cell.settled = true;
    const hold = holdOver(checker, cell);
    for (const other of open) {
      if (!hold) other.unheld += cell.views;
      else if (other !== hold) addTo(other.otherHeld, hold.id, cell.views);
    }
    if (!hold) addTo(checker.paused, cell.day, cell.views);
    else {
      hold.views[cell.day] = (hold.views[cell.day] ?? 0) + cell.views;
      hold.revision++;
    }
  }
}

/** Views that leave the minute go to the baseline. */
function retire(checker: Checker, second: number): void {
  const isOld = (cell: Cell): boolean => cell.second <= second - WINDOW_SECONDS;
  for (const [oldSecond, cells] of Map.groupBy(checker.cells.filter(isOld), (cell) => cell.second))
    learnSecond(checker.baseline, checker.holds, oldSecond, cells);
  for (const hold of checker.holds) learnReleased(checker.baseline, hold);
  checker.cells = checker.cells.filter((cell) => !isOld(cell));
}

/**
 * Whether an open hold may stop covering before its verdict, which spares a carrier's own viewers. It must have a whole
 * minute to go by, and be too large for a crowd, or short holds would let more crowds through.
 */
const mayEndEarly = (hold: Hold, second: number, settings: BurstSettings): boolean =>
  hold.share >= SMALL_PART && second >= hold.openedSecond + WINDOW_SECONDS && heldViews(hold) >= settings.crowdViews;

/** Gives the verdicts that are due, and ends the holds whose burst is over. Says whether there was a verdict. */
function judge(checker: Checker, second: number, settings: BurstSettings): boolean {
  const minute = minuteTo(checker, second);
  let judged = false;
  for (const hold of checker.holds.filter((each) => isActive(each) || isOpen(each))) {
    const due = isOpen(hold) && second > hold.openedSecond + settings.holdSeconds;
    if (isOpen(hold) && !due && !mayEndEarly(hold, second, settings)) continue;
    const comparison = compareHeld(checker, hold, minute);
    const calm = isCalm(hold, comparison, settings);
    if (due) {
      // A farm may have joined a carrier's viewers since the hold opened.
      hold.spread &&= calm || isSpread(comparison.own);
      Object.assign(hold, findingOf(hold, checker.holds, calm, settings), { revision: hold.revision + 1 });
      hold.otherHeld.clear();
      judged = true;
    }
    if (!isActive(hold)) continue;
    hold.released = hold.status === "released" ? (hold.released ?? levelOf(comparison)) : null;
    // A new burst gets back the views that are not yet settled, for a hold of its own.
    if (hasLeftRelease(hold, comparison, settings)) hold.scope.untilSecond = second - LAG_SECONDS;
    // Views of this very second may still arrive. They are left out, so that all of a second is treated alike.
    else if (calm) hold.scope.untilSecond = second - 1;
    if (!isActive(hold)) hold.revision++;
  }
  return judged;
}

function advance(checker: Checker, second: number, settings: BurstSettings, cleared: Map<string, number>): void {
  checker.atSecond = Math.max(checker.atSecond, second);
  settle(checker, checker.atSecond);
  const judged = judge(checker, checker.atSecond, settings);
  retire(checker, checker.atSecond);
  // Every verdict lets the count catch up, so opening one hold after another cannot freeze it.
  if (!judged && checker.holds.some(isOpen)) return;
  for (const [day, views] of checker.paused) addTo(cleared, day, views);
  checker.paused.clear();
}

/** A hold on some prefixes spreads to their network when its burst does. */
function widen(checker: Checker, hold: Hold, second: number, settings: BurstSettings): void {
  const { network, fromSecond } = hold.scope;
  const minute = minuteTo(checker, second);
  const own = minute.cells.filter(
    (cell) => cell.network === network && cell.second >= fromSecond && !holdOver(checker, cell),
  );
  const rest = compare(minute, wholeNetwork(network), own);
  if (!isRestSuspect(rest, settings)) return;
  hold.scope.wideFromSecond = firstUnsettled(own, second);
  hold.share = rest.usual.share;
  hold.revision++;
}

function detect(checker: Checker, id: string, second: number, settings: BurstSettings): void {
  for (const hold of checker.holds.filter(isActive))
    if (hold.scope.wideFromSecond === null) widen(checker, hold, second, settings);
  while (checker.holds.filter(isActive).length < MAX_ACTIVE_HOLDS) {
    const minute = minuteTo(checker, second);
    // What a held network sent before its hold began must not open a second one.
    const unheld = minute.cells.filter(
      (cell) =>
        !holdOver(checker, cell) && !checker.holds.some((hold) => isActive(hold) && covers(hold.scope, cell, second)),
    );
    const suspect = findSuspect(minute, unheld, settings);
    if (!suspect) return;
    checker.holds.push(newHold(`${second}-${id}-${++checker.holdsOpened}`, suspect, minute, settings));
  }
}

/** Takes in new views, brings the checker up to `nowSecond`, and returns the views that may now be shown, by day. */
export function review(
  checker: Checker,
  id: string,
  arrived: Cell[],
  nowSecond: number,
  settings: BurstSettings,
): Map<string, number> {
  const cleared = new Map<string, number>();
  for (const [second, cells] of [...Map.groupBy(arrived, (cell) => cell.second)].sort((a, b) => a[0] - b[0])) {
    // A shard's clock may be ahead of this one.
    if (second > checker.atSecond) advance(checker, Math.min(second, nowSecond), settings, cleared);
    checker.cells.push(...cells);
    // The recount ranks holds by when they opened, so a late shard's views must not date one before the last.
    if (settings.enabled) detect(checker, id, Math.max(second, checker.holds.at(-1)?.openedSecond ?? 0), settings);
  }
  advance(checker, nowSecond, settings, cleared);
  return cleared;
}

/** When the checker next has something to do, if no more views come. */
export function nextReviewSecond(checker: Checker, settings: BurstSettings): number | null {
  const next = Math.min(
    firstUnsettled(checker.cells, Number.POSITIVE_INFINITY) + LAG_SECONDS,
    ...checker.holds.filter(isOpen).map((hold) => hold.openedSecond + settings.holdSeconds + 1),
    ...checker.holds.filter((hold) => isActive(hold) && !isOpen(hold)).map(() => checker.atSecond + CALM_CHECK_SECONDS),
  );
  return Number.isFinite(next) ? next : null;
}
