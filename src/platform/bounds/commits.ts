/** After this many calls, each soon after the last, another is likely to be about to come. */
export const BUSY_STREAK = 16;
/** "Soon" is this many times as long as a commit would wait. */
export const STREAK_GAP_FACTOR = 3;
/** Calls that are further apart than this do not overlap. */
export const QUIET_MS = 10;
/** After a batch of one, write this many calls immediately, then try batching again. */
export const LONE_WRITES = 7;
/** This many waits in a row that end with the same number of calls show that no more callers are to come. */
export const FRUITLESS_WAITS = 8;
/** Commits then stop waiting for about this many calls, and try once more. */
export const CALLS_WITHOUT_WAITING = 128;
