import { type Account, DAY_SECONDS, type Targets } from "../groups/week.ts";
import type { Signal } from "./signal.ts";

/**
 * A view is in step when enough others begin within `seconds` of it, and those are at least `share` of all that begin
 * within twenty times as long. By chance they would be a twentieth.
 */
const TESTS = [
  { sameVideo: true, seconds: 30, share: 0.4 },
  { sameVideo: false, seconds: 3, share: 0.25 },
];
const FEWEST_IN_STEP = 5;
/** Each video's views lie this far from the next one's, when all are put on one line of time. */
const VIDEO_SPACING = 10 * DAY_SECONDS;

/** Counts the sorted times within `span` of a time. It must be asked in rising order, so that it passes them only once. */
function neighbours(sorted: Float64Array, span: number): (time: number) => number {
  let [from, to] = [0, 0];
  return (time) => {
    while ((sorted[from] ?? 0) < time - span) from++;
    while (to < sorted.length && (sorted[to] ?? 0) <= time + span) to++;
    return to - from;
  };
}

function timesOf({ videos, seconds }: Account, targets: Targets, sameVideo: boolean): number[] {
  const times: number[] = [];
  for (const [entry, video] of videos.entries())
    if (targets.has(video)) times.push((seconds[entry] ?? 0) + (sameVideo ? video * VIDEO_SPACING : 0));
  return times;
}

/** Most of the account's views of targets are in step. A premiere's audience begins together, and then drifts apart. */
export const lockstep: Signal = (accounts, targets) => {
  const tests = TESTS.map(({ sameVideo, seconds, share }) => {
    const all: number[] = [];
    for (const account of accounts) for (const time of timesOf(account, targets, sameVideo)) all.push(time);
    const sorted = new Float64Array(all).sort();
    const [near, around] = [neighbours(sorted, seconds), neighbours(sorted, 20 * seconds)];
    const inStep = new Set(sorted.filter((time) => near(time) >= Math.max(FEWEST_IN_STEP, share * around(time))));
    return (account: Account): boolean => {
      const times = timesOf(account, targets, sameVideo);
      return 2 * times.filter((time) => inStep.has(time)).length > times.length;
    };
  });
  return accounts.filter((account) => tests.some((passes) => passes(account)));
};
