import { hourOf } from "../../platform/time.ts";
import type { Watch } from "./rule.ts";

/** Of one viewer's views in time order, keeps the first of each video in each clock hour. */
export function firstInHour<View extends Watch>(views: View[], drop: (view: View) => void): View[] {
  const lastHour = new Map<string, number>();
  return views.filter((view) => {
    const hour = hourOf(view.atMs);
    const isFirst = lastHour.get(view.video) !== hour;
    if (isFirst) lastHour.set(view.video, hour);
    else drop(view);
    return isFirst;
  });
}
