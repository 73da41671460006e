import { MAX_BASELINE_SOURCES } from "../../platform/bounds/bursts.ts";
import type { Source } from "../hold-scope.ts";
import { addTo } from "./cells.ts";

/** Long enough to outlast a lull, and short enough to follow an audience round the world. */
const HALF_LIFE_SECONDS = 1800;
/** Seconds of traffic that make a history. The last minute is never learned, so a steady video has them within three. */
const HISTORY_SECONDS = 90;
/** A longer silence between views counts as this much traffic. */
const GAP_SECONDS = 60;
/** Fewer views than this say nothing about shares. */
const HISTORY_VIEWS = 20;

/** A history of fewer views than this, for each minute of traffic, is cheap to fake. */
const TRICKLE_VIEWS = 15;

/** What is usual for a video. Older views weigh less. */
export interface Baseline {
  firstSecond: number | null;
  /** The second that the weights are as of. */
  atSecond: number;
  /** How long there has been traffic, leaving out silences. */
  trafficSeconds: number;
  /** Every view learned, unweighted. */
  views: number;
  weight: number;
  /** By network and by prefix. */
  weights: Map<string, number>;
}

export const emptyBaseline = (): Baseline => ({
  firstSecond: null,
  atSecond: 0,
  trafficSeconds: 0,
  views: 0,
  weight: 0,
  weights: new Map(),
});

const fade = (seconds: number): number => 0.5 ** (Math.max(0, seconds) / HALF_LIFE_SECONDS);

export function learn(baseline: Baseline, second: number, { network, prefix }: Source, views: number): void {
  if (second > baseline.atSecond) {
    const factor = fade(second - baseline.atSecond);
    const heaviest =
      baseline.weights.size > 2 * MAX_BASELINE_SOURCES
        ? [...baseline.weights].sort((a, b) => b[1] - a[1]).slice(0, MAX_BASELINE_SOURCES)
        : [...baseline.weights];
    baseline.weights = new Map(heaviest.map(([name, weight]) => [name, weight * factor]));
    baseline.weight *= factor;
    if (baseline.firstSecond !== null) baseline.trafficSeconds += Math.min(second - baseline.atSecond, GAP_SECONDS);
    baseline.atSecond = second;
  }
  baseline.firstSecond ??= second;
  baseline.views += views;
  baseline.weight += views;
  for (const name of new Set([network, prefix])) if (name) addTo(baseline.weights, name, views);
}

const hasHistory = ({ views, weight, trafficSeconds }: Baseline): boolean =>
  views >= HISTORY_VIEWS && weight > 0 && trafficSeconds >= HISTORY_SECONDS;

export const isTrickle = ({ views, trafficSeconds }: Baseline): boolean => 60 * views < TRICKLE_VIEWS * trafficSeconds;

/** A network's or prefix's usual share of the views. It is 0 while the video has no history. */
export function usualShare(baseline: Baseline, name: string): number {
  return hasHistory(baseline) ? (baseline.weights.get(name) ?? 0) / baseline.weight : 0;
}

/** The usual views a minute, from what was learned up to `learnedSecond`. It is 0 while the video has no history. */
export function usualPerMinute(baseline: Baseline, learnedSecond: number): number {
  if (!hasHistory(baseline)) return 0;
  const weightedSeconds = (HALF_LIFE_SECONDS / Math.LN2) * (1 - fade(learnedSecond - (baseline.firstSecond ?? 0)));
  return (60 * baseline.weight * fade(learnedSecond - baseline.atSecond)) / weightedSeconds;
}
