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

function countBelow(sorted: Float64Array, limit: number): number {
  let [from, to] = [0, sorted.length];
  while (from < to) {
    const middle = (from + to) >> 1;
    if ((sorted[middle] ?? 0) < limit) from = middle + 1;
    else to = middle;
  }
  return from;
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
    const within = (time: number, span: number): number =>
      countBelow(sorted, time + span + 1) - countBelow(sorted, time - span);
    const isInStep = (time: number): boolean => {
      const near = within(time, seconds);
      return near >= FEWEST_IN_STEP && near >= share * within(time, 20 * seconds);
    };
    return (account: Account): boolean => {
      const times = timesOf(account, targets, sameVideo);
      return 2 * times.filter(isInStep).length > times.length;
    };
  });
  return accounts.filter((account) => tests.some((passes) => passes(account)));
};
