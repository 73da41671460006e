import { HOUR_MS, hourOf, SECOND_MS } from "../../platform/time.ts";
import type { Watch } from "./rule.ts";

/** Even the shortest video has to be found and started. */
const LEAST_WATCH_MS = 5 * SECOND_MS;

/** Of one viewer's views in time order, keeps those whose watch times fit in their clock hour: 120 of 30 s. */
export function withinViewerCap<View extends Watch>(views: View[], drop: (view: View) => void): View[] {
  let hour = -1;
  let watchedMs = 0;
  return views.filter((view) => {
    if (hourOf(view.atMs) !== hour) watchedMs = 0;
    hour = hourOf(view.atMs);
    watchedMs += Math.max(view.watchMs, LEAST_WATCH_MS);
    if (watchedMs > HOUR_MS) drop(view);
    return watchedMs <= HOUR_MS;
  });
}
