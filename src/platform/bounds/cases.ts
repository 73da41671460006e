import { DAY_MS } from "../time.ts";

/** Videos in the search for rings. Those with the fewest established viewers for each new one come first. */
export const MAX_RING_VIDEOS = 20_000;
/** An account's videos are paired with each other, so only this many of them are, in the same order. */
export const MAX_PAIRED_VIDEOS = 12;
/** Pairs of videos that the search for rings keeps, the closest first. */
export const MAX_RING_LINKS = 100_000;
/** A day's sample serves the six days after it. One that is missed is made again. */
export const SAMPLE_KEPT_MS = 8 * DAY_MS;
