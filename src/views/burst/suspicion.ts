// Which views of one minute look like a burst.

import type { BurstSettings } from "../../config/settings/bursts.ts";
import { type Cell, largestFirst, viewsIn } from "./cells.ts";
import { type Comparison, compare, latest, type Minute, perMinuteOf, type Target, wholeNetwork } from "./comparison.ts";
import { heavyPrefixes } from "./spread.ts";
import { isUnusual } from "./unusual.ts";

/** A rise comes mostly from one network when that network is this much of it. */
export const MAIN_PART = 0.4;
/** Below this part, a network is one of many, however large its count. */
export const SMALL_PART = 0.05;

export interface Suspect {
  target: Target;
  /** The comparison in which it stood out. */
  comparison: Comparison;
}

/** Whether the views of a held network that its hold does not name are part of the burst too. */
export function isRestSuspect(rest: Comparison, settings: BurstSettings): boolean {
  return viewsIn(rest.own) >= settings.minViews / 4 && isUnusual(rest);
}

function isBurst(comparison: Comparison, floor: number, settings: BurstSettings): boolean {
  if (viewsIn(comparison.own) < floor || !isUnusual(comparison)) return false;
  const { perMinute, share, companyShare } = comparison.usual;
  const own = perMinuteOf(comparison, "own");
  const total = own + perMinuteOf(comparison, "company");
  const rise = total - perMinute * (share + companyShare);
  return own >= (own >= settings.sureViews ? SMALL_PART * rise : Math.max(MAIN_PART * rise, SMALL_PART * total));
}

/** The largest burst among `unheld`, the minute's views that no hold covers yet, if there is one. */
export function findSuspect(minute: Minute, unheld: Cell[], settings: BurstSettings): Suspect | undefined {
  // On a busy video a minute of honest views would hide a burst's start, so the seconds not yet shown are judged too.
  const bursts = (comparison: Comparison, floor: number): boolean =>
    isBurst(comparison, floor, settings) || isBurst(latest(comparison), floor, settings);

  for (const { name: network, cells, views } of largestFirst(unheld, "network")) {
    if (views < settings.minViews) return undefined;
    const comparison = compare(minute, wholeNetwork(network), cells);
    if (bursts(comparison, settings.minViews)) {
      // These are named in the hold, so that the network's other viewers are spared.
      const prefixes = heavyPrefixes(cells);
      const rest = cells.filter(({ prefix }) => !prefixes.includes(prefix));
      const wide = prefixes.length === 0 || isRestSuspect({ ...comparison, own: rest }, settings);
      return { target: { network, prefixes, wide }, comparison };
    }
    for (const prefix of largestFirst(cells, "prefix").filter((each) => each.views >= settings.prefixViews)) {
      const target = { network, prefixes: [prefix.name], wide: false };
      const comparison = compare(minute, target, prefix.cells);
      if (bursts(comparison, settings.prefixViews)) return { target, comparison };
    }
  }
  return undefined;
}
