// A hold, and when it starts and stops covering its source.

import type { BurstSettings } from "../../config/settings/bursts.ts";
import { sum } from "../../platform/sum.ts";
import type { HoldScope } from "../hold-scope.ts";
import { type Cell, viewsIn } from "./cells.ts";
import {
  type Comparison,
  earlier,
  includes,
  latest,
  type Minute,
  perMinuteOf,
  shareOf,
  type Usual,
  WINDOW_SECONDS,
} from "./comparison.ts";
import { isSpread } from "./spread.ts";
import { isRestSuspect, type Suspect } from "./suspicion.ts";
import { isUnusual, UNUSUAL_ODDS } from "./unusual.ts";

export const HOLD_STATUSES = ["open", "released", "rejected"] as const;
export type HoldStatus = (typeof HOLD_STATUSES)[number];

export const HOLD_REASONS = ["burst", "small_crowd", "broad_rise", "operator"] as const;

/** The figures of the minute in which a hold opened. */
interface Evidence {
  viewsPerMinute: number;
  totalPerMinute: number;
  usualPerMinute: number;
  usualShare: number;
  /** Covered views that were public before the hold opened. The recount drops them with the rest. */
  alreadyShown: number;
}

export interface Hold {
  id: string;
  /** Rises with every change. */
  revision: number;
  openedSecond: number;
  scope: HoldScope;
  status: HoldStatus;
  /** Why it is no longer open. */
  reason: (typeof HOLD_REASONS)[number] | null;
  evidence: Evidence;
  /** The suspect views that it kept out of the count, by day. */
  views: Record<string, number>;
  /** The usual share of what it covers, from before the burst. */
  share: number;
  /** Whether that share was of a mere trickle. */
  trickle: boolean;
  /** Whether its views are spread over its network's prefixes. */
  spread: boolean;
  /** If its source rose at a stroke: its company's views a minute until then. */
  companyBefore: number | null;
  /** While it was open and covered its source: the views that no hold covered, and those of other holds, by id. */
  unheld: number;
  otherHeld: Map<string, number>;
  /** Its views that were kept out of the baseline, which learns them if it is released. */
  unlearned: number;
  /** The traffic that a release vouched for. */
  released: Usual | null;
}

export interface WatchedCell extends Cell {
  /** Set once the views have been cleared, paused or given to a hold. */
  settled?: true;
}

export const isOpen = (hold: Hold): boolean => hold.status === "open";
export const isActive = (hold: Hold): boolean => hold.scope.untilSecond === null;
export const heldViews = (hold: Hold): number => sum(Object.values(hold.views));

export const firstUnsettled = (cells: WatchedCell[], second: number): number =>
  cells.reduce((first, cell) => (cell.settled ? first : Math.min(first, cell.second)), second);

export function newHold(id: string, { target, comparison }: Suspect, minute: Minute, settings: BurstSettings): Hold {
  const { network, prefixes, wide } = target;
  const own: WatchedCell[] = comparison.own.filter((cell) => includes(target, cell));
  const covered = { ...comparison, own, usual: { ...comparison.usual, share: shareOf(minute.baseline, [target]) } };
  const [before, now] = [earlier(covered), latest(covered)];
  // A slow burst was partly shown before it stood out, so its hold reaches back over the minute. What a
  // network sent before a sudden one was its ordinary traffic.
  const slow = isRestSuspect(before, settings);
  const fromSecond = slow ? minute.second - WINDOW_SECONDS + 1 : firstUnsettled(own, minute.second);
  const jumped = perMinuteOf(now, "own") >= UNUSUAL_ODDS * perMinuteOf(before, "own");
  return {
    id,
    revision: 1,
    openedSecond: minute.second,
    scope: { network, prefixes, fromSecond, wideFromSecond: wide ? fromSecond : null, untilSecond: null },
    status: "open",
    reason: null,
    evidence: {
      viewsPerMinute: viewsIn(comparison.own),
      totalPerMinute: viewsIn(comparison.own) + viewsIn(comparison.company),
      usualPerMinute: comparison.usual.perMinute,
      usualShare: comparison.usual.share,
      alreadyShown: viewsIn(own.filter((cell) => cell.settled && cell.second >= fromSecond)),
    },
    views: {},
    share: covered.usual.share,
    trickle: covered.usual.trickle,
    spread: isSpread(own),
    companyBefore: jumped ? perMinuteOf(before, "company") : null,
    unheld: 0,
    otherHeld: new Map(),
    unlearned: 0,
    released: null,
  };
}

/** A burst is over when its minute has fallen to half the least that opens a hold, or to its usual share. */
export function isCalm(hold: Hold, minute: Comparison, settings: BurstSettings): boolean {
  if (viewsIn(minute.own) < settings.minViews / 2) return true;
  // Released views are learned, so their hold ends as they become usual: by a margin, or chance would open another.
  if (hold.status === "released") return !isUnusual(minute, UNUSUAL_ODDS / 2);
  const usual = { ...minute.usual, share: hold.share, trickle: hold.trickle, perMinute: hold.evidence.usualPerMinute };
  return !isUnusual({ ...minute, usual });
}

/** What a source and its company send now, as the measure of what they send later. */
export function levelOf(minute: Comparison): Usual {
  const [own, company] = [perMinuteOf(latest(minute), "own"), perMinuteOf(latest(minute), "company")];
  const perMinute = own + company;
  return { perMinute, share: own / (perMinute || 1), companyShare: company / (perMinute || 1), trickle: false };
}

/** Whether a released source is now far larger or less spread than what was released, so that its hold shelters a new burst. */
export function hasLeftRelease({ released, spread }: Hold, minute: Comparison, settings: BurstSettings): boolean {
  const now = latest(minute);
  if (released === null || viewsIn(now.own) < settings.minViews) return false;
  return isUnusual({ ...now, usual: released }) || (spread && !isSpread(now.own));
}
