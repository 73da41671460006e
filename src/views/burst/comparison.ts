// Sets a source's views beside those of its company: the other sources, except any that were held in this minute.
// Held sources are left out of the views and of the baseline alike, or holding one would make the next look large.
import type { HoldScope, Source } from "../hold-scope.ts";
import { type Baseline, isTrickle, usualPerMinute, usualShare } from "./baseline.ts";
import { type Cell, viewsIn } from "./cells.ts";

export const WINDOW_SECONDS = 60;
/** A burst of 1,000 a minute is recognised within 12 seconds. Trailing by this much, the count shows none of it. */
export const LAG_SECONDS = 14;

/** Some prefixes of a network, or the whole of it. */
export interface Target {
  network: string;
  prefixes: string[];
  wide: boolean;
}

export interface Minute {
  /** Its last second. */
  second: number;
  cells: Cell[];
  baseline: Baseline;
  /** What was held at any time in it. */
  held: Target[];
  /** The views of all other sources. */
  others: Cell[];
}

/** All the video's usual views a minute, and the shares that a source and its company have of them. */
export interface Usual {
  perMinute: number;
  share: number;
  companyShare: number;
  /** The history is too thin to excuse a flood. */
  trickle: boolean;
}

export interface Comparison {
  own: Cell[];
  company: Cell[];
  /** It spans `seconds`, up to and including `second`. */
  second: number;
  seconds: number;
  usual: Usual;
}

export const targetOf = ({ network, prefixes, wideFromSecond }: HoldScope): Target => ({
  network,
  prefixes,
  wide: wideFromSecond !== null,
});

export const wholeNetwork = (network: string): Target => ({ network, prefixes: [], wide: true });

export const includes = ({ network, prefixes, wide }: Target, source: Source): boolean =>
  source.network === network && (wide || prefixes.includes(source.prefix));

/** The minute that ends with `second`, among these views and the scopes of these holds. */
export function minuteOf(all: Cell[], scopes: HoldScope[], baseline: Baseline, second: number): Minute {
  const start = second - WINDOW_SECONDS;
  const cells = all.filter((cell) => cell.second <= second && cell.second > start);
  const held = scopes.filter(({ untilSecond }) => (untilSecond ?? second) > start).map(targetOf);
  const others = cells.filter((cell) => !held.some((target) => includes(target, cell)));
  return { second, cells, baseline, held, others };
}

/** The usual share of all the targets together, however they overlap. */
export function shareOf(baseline: Baseline, targets: Target[]): number {
  const whole = new Set(targets.filter(({ wide }) => wide).map(({ network }) => network));
  const names = new Set(targets.flatMap(({ network, prefixes }) => (whole.has(network) ? [network] : prefixes)));
  return [...names].reduce((sum, name) => sum + usualShare(baseline, name), 0);
}

/** Compares `own`, the target's views that are in question, over the whole minute. */
export function compare({ second, baseline, held, others }: Minute, target: Target, own: Cell[]): Comparison {
  const usual = {
    perMinute: usualPerMinute(baseline, second - WINDOW_SECONDS),
    share: shareOf(baseline, [target]),
    companyShare: Math.max(0, 1 - shareOf(baseline, [target, ...held])),
    trickle: isTrickle(baseline),
  };
  const company = others.filter((cell) => !includes(target, cell));
  return { own, company, second, seconds: WINDOW_SECONDS, usual };
}

function during({ own, company, usual }: Comparison, second: number, seconds: number): Comparison {
  const within = (cell: Cell): boolean => cell.second <= second && cell.second > second - seconds;
  return { own: own.filter(within), company: company.filter(within), second, seconds, usual };
}

/** The end of a minute, which the count does not show yet. */
export const latest = (minute: Comparison): Comparison => during(minute, minute.second, LAG_SECONDS);
/** The rest of that minute. */
export const earlier = (minute: Comparison): Comparison =>
  during(minute, minute.second - LAG_SECONDS, WINDOW_SECONDS - LAG_SECONDS);

export const perMinuteOf = (comparison: Comparison, side: "own" | "company"): number =>
  (60 * viewsIn(comparison[side])) / comparison.seconds;
