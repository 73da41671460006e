import { secondOf } from "../../platform/time.ts";
import { covers, sourceOf } from "../../views/hold-scope.ts";
import type { ViewRule } from "./rule.ts";

const REASONS = { rejected: "rejected_burst", open: "open_hold", released: undefined } as const;

/** Drops a view whose hold was rejected, or has no verdict yet. No hold covers a view that was never reported. */
export const burstRule: ViewRule = ({ holds }) => {
  const holdsOf = Map.groupBy(holds, ({ video }) => video);
  return (view) => {
    const ofVideo = holdsOf.get(view.video);
    if (!ofVideo || view.receivedAt === undefined) return undefined;
    const source = sourceOf(view);
    const second = secondOf(Date.parse(view.receivedAt));
    const hold = ofVideo.find(({ scope }) => covers(scope, source, second));
    return hold && REASONS[hold.status];
  };
};
