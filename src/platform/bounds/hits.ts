export const RING_SECONDS = 300;
/** Callers' clocks drift. A time further ahead is more likely milliseconds, or a mistake. */
export const MAX_AHEAD_SECONDS = 5;
/** A read of a striped counter calls every stripe. */
export const MAX_STRIPES = 256;
/** For hits and for limits each. It keeps one object's receipts to a few hundred megabytes. */
export const MAX_LIVE_IDS = 1_000_000;
