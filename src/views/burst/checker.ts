// The burst checker stands between accepted views and the public count. It works in the time that views
// arrived, so a late alarm reaches the verdicts that a punctual one would have.
import { MAX_ACTIVE_HOLDS } from "../../platform/bounds.ts";
import { covers } from "../hold-scope.ts";
import { type Baseline, emptyBaseline, learn, usualShare } from "./baseline.ts";
import { addTo, type Cell, viewsIn } from "./cells.ts";
import { findingOf, type Hold, isCalm } from "./hold.ts";
import type { BurstSettings } from "./settings.ts";
import { findSuspect, isRestSuspect, LAG_SECONDS, type Suspect, WINDOW_SECONDS } from "./suspicion.ts";

/** How often a hold that has its verdict looks whether its burst is over. */
const CALM_CHECK_SECONDS = 10;

interface WatchedCell extends Cell {
  /** Set once the views have been cleared, paused or given to a hold. */
  settled?: true;
}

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

const isOpen = (hold: Hold): boolean => hold.status === "open";
export const isActive = (hold: Hold): boolean => hold.scope.untilSecond === null;
const holdOver = ({ holds }: Checker, cell: Cell): Hold | undefined =>
  holds.find(({ scope }) => covers(scope, cell, cell.second));
const minuteTo = ({ cells }: Checker, second: number): WatchedCell[] =>
  cells.filter((cell) => cell.second <= second && cell.second > second - WINDOW_SECONDS);

function settle(checker: Checker, second: number): void {
  const open = checker.holds.filter(isOpen);
  for (const cell of checker.cells) {
    if (cell.settled || cell.second > second - LAG_SECONDS) continue;
    cell.settled = true;
    const hold = holdOver(checker, cell);
    for (const other of open) if (other !== hold) other[hold ? "otherHeld" : "unheld"] += cell.views;
    if (!hold) addTo(checker.paused, cell.day, cell.views);
    else {
      hold.views[cell.day] = (hold.views[cell.day] ?? 0) + cell.views;
      hold.revision++;
    }
  }
}

/** Views that leave the minute become the baseline, unless they are suspect. */
function retire(checker: Checker, second: number): void {
  const isOld = (cell: Cell): boolean => cell.second <= second - WINDOW_SECONDS;
  const suspects = checker.holds.filter((hold) => hold.status !== "released");
  for (const cell of checker.cells.filter(isOld)) {
    if (suspects.some(({ scope }) => covers(scope, cell, cell.second))) continue;
    learn(checker.baseline, cell.second, cell, cell.views);
    // A network that is held whole keeps the share it had, or its honest viewers would look new once the attack ends.
    for (const { scope, evidence } of suspects) {
      const source = { network: scope.network, prefix: "" };
      const odds = evidence.usualShare / (1 - evidence.usualShare);
      if (odds > 0 && covers(scope, source, cell.second))
        learn(checker.baseline, cell.second, source, cell.views * odds);
    }
  }
  checker.cells = checker.cells.filter((cell) => !isOld(cell));
}

/** Gives the verdicts that are due, and ends the holds whose burst is over. Says whether there was a verdict. */
function judge(checker: Checker, second: number, settings: BurstSettings): boolean {
  const minute = Map.groupBy(minuteTo(checker, second), (cell) => holdOver(checker, cell));
  let judged = false;
  for (const hold of checker.holds.filter(isActive)) {
    if (isOpen(hold) && second <= hold.openedSecond + settings.holdSeconds) continue;
    const views = viewsIn(minute.get(hold) ?? []);
    // Released views are learned, so their hold ends as they become usual, and cannot shelter a later attack.
    const [source = hold.scope.network] = hold.scope.wideFromSecond === null ? hold.scope.prefixes : [];
    const usual = hold.status === "released" ? usualShare(checker.baseline, source, second) : hold.evidence.usualShare;
    const calm = isCalm(views, views + viewsIn(minute.get(undefined) ?? []), usual, settings);
    if (!isOpen(hold) && !calm) continue;
    if (isOpen(hold)) {
      Object.assign(hold, findingOf(hold, calm, settings));
      judged = true;
    }
    // Views of this very second may still arrive. They are left out, so that all of a second is treated alike.
    if (calm) hold.scope.untilSecond = second - 1;
    hold.revision++;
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

const firstUnsettled = (cells: WatchedCell[], second: number): number =>
  cells.reduce((first, cell) => (cell.settled ? first : Math.min(first, cell.second)), second);

function openHold(
  checker: Checker,
  id: string,
  suspect: Suspect,
  minute: WatchedCell[],
  second: number,
  settings: BurstSettings,
): void {
  const { network, prefixes, wide, evidence } = suspect;
  const own = minute.filter((cell) => cell.network === network && (wide || prefixes.includes(cell.prefix)));
  const shown = viewsIn(own.filter(({ settled }) => settled));
  // A slow burst was partly shown before it stood out, so its hold reaches back over the minute. What a
  // network sent before a sudden one was its ordinary traffic.
  const slow = isRestSuspect(shown, viewsIn(minute.filter(({ settled }) => settled)), evidence.usualShare, settings);
  const fromSecond = slow ? second - WINDOW_SECONDS + 1 : firstUnsettled(own, second);
  checker.holds.push({
    id: `${second}-${id}-${++checker.holdsOpened}`,
    revision: 1,
    openedSecond: second,
    scope: { network, prefixes, fromSecond, wideFromSecond: wide ? fromSecond : null, untilSecond: null },
    status: "open",
    reason: null,
    evidence: { ...evidence, alreadyShown: viewsIn(own.filter((cell) => cell.settled && cell.second >= fromSecond)) },
    views: {},
    otherHeld: 0,
    unheld: 0,
  });
}

function detect(checker: Checker, id: string, second: number, settings: BurstSettings): void {
  const unheld = () => minuteTo(checker, second).filter((cell) => !holdOver(checker, cell));
  for (const hold of checker.holds.filter((each) => isActive(each) && each.scope.wideFromSecond === null)) {
    const minute = unheld();
    const rest = minute.filter((cell) => cell.network === hold.scope.network && cell.second >= hold.scope.fromSecond);
    if (
      !isRestSuspect(viewsIn(rest), viewsIn(minute), usualShare(checker.baseline, hold.scope.network, second), settings)
    )
      continue;
    hold.scope.wideFromSecond = firstUnsettled(rest, second);
    hold.revision++;
  }
  while (checker.holds.filter(isActive).length < MAX_ACTIVE_HOLDS) {
    // What a held network sent before its hold began must not open a second one.
    const minute = unheld().filter(
      (cell) => !checker.holds.some((hold) => isActive(hold) && covers(hold.scope, cell, second)),
    );
    const suspect = findSuspect(minute, checker.baseline, second, settings);
    if (!suspect) return;
    openHold(checker, id, suspect, minute, second, settings);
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
    if (settings.enabled) detect(checker, id, second, settings);
  }
  advance(checker, nowSecond, settings, cleared);
  return cleared;
}

/** When the checker next has something to do, if no more views come. */
export function nextReviewSecond(checker: Checker, settings: BurstSettings): number | null {
  const next = Math.min(
    firstUnsettled(checker.cells, Number.POSITIVE_INFINITY) + LAG_SECONDS,
    ...checker.holds
      .filter(isActive)
      .map((hold) =>
        isOpen(hold) ? hold.openedSecond + settings.holdSeconds + 1 : checker.atSecond + CALM_CHECK_SECONDS,
      ),
  );
  return Number.isFinite(next) ? next : null;
}
