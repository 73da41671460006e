import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

export const WATCH_MS = 30 * SECOND_MS;
export const TOKEN_LIFE_MS = HOUR_MS;
/** A dedupe set is deleted this long after its last token expired, in case its object moves to a slower clock. */
export const CLOCK_SKEW_MS = MINUTE_MS;
/** How often a busy video or shard passes its work on. */
export const VIEW_TICK_MS = 2 * SECOND_MS;
/** Each shard calls its home once a tick, and an object takes about 1,000 calls a second. */
export const MAX_SHARDS = 512;
/** Members of a dedupe set in one reply to a shard: about a megabyte. */
export const SLICE_MEMBERS = 50_000;
/** A page of thumbnails. */
export const MAX_BATCH_VIDEOS = 100;
export const COUNT_CACHE_MS = SECOND_MS;
/** A day's busiest videos share one row of D1. */
export const MAX_TOP_VIDEOS = 1000;
/** Videos in one batch of a posting. Each writes 1 to 3 rows, or about 7 where the first release counted it. */
export const FOLD_VIDEOS = 2000;
/** A note on a verdict: a few paragraphs. */
export const MAX_NOTE_LENGTH = 2000;
