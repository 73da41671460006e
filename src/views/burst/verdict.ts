// The checker's own verdict on a hold. It is rejection, unless the time that the hold was open showed an honest cause.

import type { BurstSettings } from "../../config/settings/bursts.ts";
import { sum } from "../../platform/sum.ts";
import { type Hold, heldViews } from "./hold.ts";
import { MAIN_PART } from "./suspicion.ts";

/** A network that is less than this part of a rise is one of its small ones, held or not. */
const CARRIED_PART = 0.15;
/** A rise is broad when small and unsuspected networks are this much of it. */
const BROAD_PART = 0.2;
/** They must also be this large beside the network in question, or two farms would vouch for each other. */
const LEAST_BESIDE = 0.75;

/** Whether `own` views are a minor part of a broad rise, beside those of other held networks and of unheld ones. */
function isCarried(own: number, others: number[], unheld: number): boolean {
  const rise = own + sum(others) + unheld;
  const small = sum([own, ...others].filter((views) => views < CARRIED_PART * rise));
  if (own < MAIN_PART * rise && small + unheld >= Math.max(BROAD_PART * rise, LEAST_BESIDE * own)) return true;
  // A larger network may be a burst on top of an honest rise, so the rest are judged without it too.
  const [largest = 0, ...rest] = others.toSorted((a, b) => b - a);
  return largest >= MAIN_PART * rise && largest > own && isCarried(own, rest, unheld);
}

function isBroadRise(hold: Hold, holds: Hold[], settings: BurstSettings): boolean {
  const { companyBefore, openedSecond, scope } = hold;
  // A rise that was already there does not vouch for a source that jumped later.
  const roseWithIt = (other: Hold): boolean => companyBefore === null || other.openedSecond >= scope.fromSecond;
  const others = holds.filter((other) => other.spread && roseWithIt(other));
  const seconds = scope.untilSecond === null ? settings.holdSeconds : scope.untilSecond - openedSecond;
  const expected = (Math.max(hold.evidence.usualPerMinute, companyBefore ?? 0) * seconds) / 60;
  const othersViews = others.map(({ id }) => hold.otherHeld.get(id) ?? 0);
  return hold.spread && isCarried(heldViews(hold), othersViews, Math.max(0, hold.unheld - expected));
}

/** `holds` are all that the checker has. */
export function findingOf(
  hold: Hold,
  holds: Hold[],
  calm: boolean,
  settings: BurstSettings,
): Pick<Hold, "status" | "reason"> {
  if (calm && heldViews(hold) + hold.evidence.alreadyShown < settings.crowdViews)
    return { status: "released", reason: "small_crowd" };
  if (isBroadRise(hold, holds, settings)) return { status: "released", reason: "broad_rise" };
  return { status: "rejected", reason: "burst" };
}
