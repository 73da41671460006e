import type { Algorithm } from "./algorithm.ts";
import { type LogState, slidingLog } from "./sliding-log.ts";

/**
 * At most `limit` calls in flight. It is a sliding log of the calls that hold a place: a release refunds the call's
 * entry, and an entry that nobody releases expires after `window`. A wait is therefore the longest that it can be.
 */
export const concurrency: Algorithm<LogState> = { ...slidingLog, kind: "concurrency" };
