import { MIB } from "../bytes.ts";
import { DAY_MS, SECOND_MS } from "../time.ts";

/** A leap year. */
export const MAX_WINDOW_MS = 366 * DAY_MS;
export const MAX_LIMITS_PER_POLICY = 16;
/** All of a key's limit states share one row, of at most 2 MB. */
export const MAX_LIMITS_PER_KEY = 128;
/** A log keeps up to 18 bytes a call, so this many logs of this length fill most of that row. */
export const MAX_LOGS_PER_KEY = 8;
export const MAX_LOG_LIMIT = 10_000;
/** Longer than a visitor waits for a page. */
export const MAX_TIMEOUT_MS = 30 * SECOND_MS;
/** How long a reset or refund made in another isolate can go unnoticed. */
export const REFUSAL_TRUST_MS = SECOND_MS;
/** Keys that each edge cache holds. Together the caches stay within about 20 MB of an isolate's 128. */
export const EDGE_CACHE_ENTRIES = 10_000;
/** The refusal cache's budget, in bytes as estimated from the states it holds. */
export const REFUSAL_CACHE_BYTES = 8 * MIB;
/** Policies whose refusals the edge remembers for one key. Each refusal searches them. */
export const REFUSED_POLICIES_PER_KEY = 16;
/** How far a lease can move spending in time. */
export const LEASE_MS = SECOND_MS;
/** A block is at most one part in this many of the limit, which bounds one isolate's error. */
export const LEASE_PARTS = 100;
/** Calls in one RPC. The object decides them with no pause, which takes a few milliseconds. */
export const MERGED_CALLS = 256;
/** A batch is sent at once, so one that is still open after this long has lost its sender, and is not joined. */
export const MERGE_JOIN_MS = 50;
/** Enough failures in a row to tell an outage from a restart. */
export const BREAKER_KEY_FAILURES = 5;
/** Different keys that must fail in a row before every key is spared the wait. */
export const BREAKER_FAILED_KEYS = 20;
export const BREAKER_OPEN_MS = 5 * SECOND_MS;
