// The two rules about one viewer's clock hour: a video counts once, and the watch times must fit.
import { HOUR_MS, hourOf, SECOND_MS } from "../../platform/time.ts";
import type { Watch } from "./rule.ts";

/** Even the shortest video has to be found and started. */
const LEAST_WATCH_MS = 5 * SECOND_MS;

export interface Hour<View> {
  /** The first view of each video, for as long as their watch times fit: 120 of 30 s. */
  kept: View[];
  /** The first views of the videos that came after that. */
  excess: View[];
  /** Later views of a video. Each is added to the `plays` of the first. */
  repeats: View[];
}

function judgeHour<View extends Watch>(views: View[]): Hour<View> {
  const hour: Hour<View> = { kept: [], excess: [], repeats: [] };
  const firsts = new Map<string, View>();
  let watchedMs = 0;
  for (const view of views) {
    const first = firsts.get(view.video);
    if (first) {
      first.plays += view.plays;
      hour.repeats.push(view);
      continue;
    }
    firsts.set(view.video, view);
    watchedMs += Math.max(view.watchMs, LEAST_WATCH_MS);
    (watchedMs <= HOUR_MS ? hour.kept : hour.excess).push(view);
  }
  return hour;
}

/** Judges one viewer's views, which are in time order. */
export const judgeHours = <View extends Watch>(views: View[]): Hour<View>[] =>
  Array.from(Map.groupBy(views, ({ atMs }) => hourOf(atMs)).values(), judgeHour);
