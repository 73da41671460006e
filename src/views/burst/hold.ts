import type { HoldScope } from "../hold-scope.ts";
import type { BurstSettings } from "./settings.ts";
import { type Evidence, isUnusual } from "./suspicion.ts";

export const HOLD_STATUSES = ["open", "released", "rejected"] as const;
export type HoldStatus = (typeof HOLD_STATUSES)[number];

export const HOLD_REASONS = ["burst", "small_crowd", "broad_rise", "operator"] as const;

export interface Hold {
  id: string;
  /** Rises with every change. */
  revision: number;
  openedSecond: number;
  scope: HoldScope;
  status: HoldStatus;
  /** Why it is no longer open. */
  reason: (typeof HOLD_REASONS)[number] | null;
  evidence: Evidence & {
    /** Covered views that were public before the hold opened. The recount drops them with the rest. */
    alreadyShown: number;
  };
  /** The suspect views that it kept out of the count, by day. */
  views: Record<string, number>;
  /** While it was open: the views that another hold covered, and those that none did. */
  otherHeld: number;
  unheld: number;
}

/** A network that is less than this part of a rise was carried along by it. */
const CARRIED_PART = 0.15;
/** So was one that the unsuspected networks outgrew by this much. */
const OUTGROWN = 1.5;

/** A burst is over when its minute has fallen to half the least that opens a hold, or to its usual share. */
export function isCalm(views: number, total: number, usual: number, settings: BurstSettings): boolean {
  return views < settings.minViews / 2 || !isUnusual(views, total, usual);
}

/** The checker's own verdict. It is rejection, unless the time that the hold was open showed an honest cause. */
export function findingOf(hold: Hold, calm: boolean, settings: BurstSettings): Pick<Hold, "status" | "reason"> {
  const own = Object.values(hold.views).reduce((sum, views) => sum + views, 0);
  if (calm && own + hold.evidence.alreadyShown < settings.crowdViews)
    return { status: "released", reason: "small_crowd" };

  const unheldRise = hold.unheld - (hold.evidence.usualPerMinute * settings.holdSeconds) / 60;
  const carried = own < CARRIED_PART * (own + hold.otherHeld + unheldRise) || unheldRise >= OUTGROWN * own;
  // A carrier's customers are spread over its prefixes. A farm is usually not.
  const spread = hold.scope.prefixes.length === 0;
  return spread && carried ? { status: "released", reason: "broad_rise" } : { status: "rejected", reason: "burst" };
}
