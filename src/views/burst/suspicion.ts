// Which views of one minute look like a burst.
import { type Baseline, usualPerMinute, usualShare } from "./baseline.ts";
import { type Cell, viewsIn } from "./cells.ts";
import type { BurstSettings } from "./settings.ts";

export const WINDOW_SECONDS = 60;
/** A burst of 1,000 a minute is recognised within 12 seconds. Trailing by this much, the count shows none of it. */
export const LAG_SECONDS = 14;

/** A share is unusual when its odds are this many times the usual ones: 20% becoming 50%, or 70% becoming 90%. */
const UNUSUAL_ODDS = 4;
/** A source that always had this share leaves too few others to compare it with. */
const DOMINANT_SHARE = 0.9;
/** A rise comes mostly from one network when that network is this much of it. */
const MAIN_PART = 0.4;
/** Below this part, a network is one of many, however large its count. */
const SMALL_PART = 0.05;
/** A prefix with this part of its network's views is named in the hold, so that the network's other viewers are spared. */
const HEAVY_PREFIX_PART = 0.2;

/** The figures of the minute in which a hold opened. */
export interface Evidence {
  viewsPerMinute: number;
  totalPerMinute: number;
  usualPerMinute: number;
  usualShare: number;
}

export interface Suspect {
  network: string;
  prefixes: string[];
  /** Whether the network's other prefixes are suspect too. */
  wide: boolean;
  evidence: Evidence;
}

export function isUnusual(views: number, total: number, usual: number): boolean {
  return usual < DOMINANT_SHARE && views * (1 - usual) >= UNUSUAL_ODDS * usual * (total - views);
}

/** Whether the views of a held network that its hold does not name are part of the burst too. */
export function isRestSuspect(views: number, total: number, usual: number, settings: BurstSettings): boolean {
  return views >= settings.minViews / 4 && isUnusual(views, total, usual);
}

/** Judges one source's `views` among the `total` of a stretch of time in which `usualTotal` would be usual. */
function isBurst(views: number, total: number, usualTotal: number, share: number, settings: BurstSettings): boolean {
  if (!isUnusual(views, total, share)) return false;
  const rise = total - usualTotal;
  return views >= (views >= settings.sureViews ? SMALL_PART * rise : Math.max(MAIN_PART * rise, SMALL_PART * total));
}

function largestFirst(cells: Cell[], nameOf: (cell: Cell) => string): { name: string; cells: Cell[]; views: number }[] {
  const groups = [...Map.groupBy(cells, nameOf)].filter(([name]) => name !== "");
  return groups.map(([name, some]) => ({ name, cells: some, views: viewsIn(some) })).sort((a, b) => b.views - a.views);
}

/** The largest burst among the minute's views that no hold covers yet, if there is one. */
export function findSuspect(
  minute: Cell[],
  baseline: Baseline,
  second: number,
  settings: BurstSettings,
): Suspect | undefined {
  const total = viewsIn(minute);
  if (total < settings.minViews) return undefined;
  const evidenceOf = ({ name, views }: { name: string; views: number }): Evidence => ({
    viewsPerMinute: views,
    totalPerMinute: total,
    usualPerMinute: usualPerMinute(baseline, second - WINDOW_SECONDS, second),
    usualShare: usualShare(baseline, name, second),
  });

  // On a busy video a minute of honest views would hide a burst's start, so the seconds not yet shown are judged too.
  const unshown = (cells: Cell[]): number => viewsIn(cells.filter((cell) => cell.second > second - LAG_SECONDS));
  const bursts = (source: { name: string; cells: Cell[]; views: number }, floor: number): boolean => {
    const { usualPerMinute: usual, usualShare: share } = evidenceOf(source);
    const recent = unshown(source.cells);
    if (source.views >= floor && isBurst(source.views, total, usual, share, settings)) return true;
    return recent >= floor && isBurst(recent, unshown(minute), (usual * LAG_SECONDS) / WINDOW_SECONDS, share, settings);
  };

  for (const network of largestFirst(minute, (cell) => cell.network)) {
    if (network.views < settings.minViews) return undefined;
    const prefixes = largestFirst(network.cells, (cell) => cell.prefix);
    const evidence = evidenceOf(network);
    if (bursts(network, settings.minViews)) {
      const heavy = prefixes.filter(({ views }) => views >= HEAVY_PREFIX_PART * network.views);
      const named = viewsIn(heavy.flatMap(({ cells }) => cells));
      const wide =
        heavy.length === 0 || isRestSuspect(network.views - named, total - named, evidence.usualShare, settings);
      return { network: network.name, prefixes: heavy.map(({ name }) => name), wide, evidence };
    }
    const prefix = prefixes.find((each) => each.views >= settings.prefixViews && bursts(each, settings.prefixViews));
    if (prefix) return { network: network.name, prefixes: [prefix.name], wide: false, evidence: evidenceOf(prefix) };
  }
  return undefined;
}
