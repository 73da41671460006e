import { MIB } from "../bytes.ts";
import { DAY_MS, SECOND_MS } from "../time.ts";

/** A leap year. */
export const MAX_WINDOW_MS = 366 * DAY_MS;
export const MAX_LIMITS_PER_POLICY = 16;
/** All of a key's limit states share one record. */
export const MAX_LIMITS_PER_KEY = 128;
/** A log keeps up to 11 bytes a call, so this many logs of this length fill most of that record. */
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
/** A batch gets this much longer than its policies' timeouts, since a pool decides all its calls before it replies. */
export const BATCH_EXTRA_MS = 2 * SECOND_MS;
/** Enough failures in a row to tell an outage from a restart. */
export const BREAKER_FAILURES = 5;
/** Different objects that must fail in a row before every call is spared the wait. */
export const BREAKER_FAILED_OBJECTS = 20;
export const BREAKER_OPEN_MS = 5 * SECOND_MS;
/** About 31,000 years. A deeper debt is reported as this wait, which a Date and a header's integer can still hold. */
export const MAX_WAIT_MS = 1e15;
/** A hundred of the largest grants. It is exact in a double, and fits the 15 digits of a header's integer. */
export const MAX_BALANCE = 1e14;
/** A refund is exact while at most this many later charges on its bucket were refunded first. Each takes about 10 bytes. */
export const REFUNDS_PER_BUCKET = 128;
/** Units in one cost. A policy's limits cannot count more. */
export const MAX_UNITS = MAX_LIMITS_PER_POLICY;
export const MAX_PENALTY_STEPS = 16;
/** How long after a lockout the next one is a step longer. */
export const PENALTY_MEMORY_MS = DAY_MS;
/** How long a call's id can be kept. A place in flight is released through its id, so it cannot be held for longer. */
export const MAX_KEEP_MS = 7 * DAY_MS;
/** Payment providers repeat a notice for days, and people repeat a month's run. The promise is 90 days. */
export const GRANT_KEEP_MS = 92 * DAY_MS;
/** Keys in one `all`. They are charged one after another, so each adds a round trip. */
export const MAX_ALL_KEYS = 8;
/** Cloudflare's bound on one header. A secret key is only hashed, so it can be a whole bearer token. */
export const MAX_SECRET_KEY_LENGTH = 16_384;
/** Cached local midnights: enough for both ends of the month of every billing day. */
export const DAY_STARTS_PER_ZONE = 128;
/** One bound value holds 2 MB, and an assignment with the longest names, escaped, is just over 3 KB of JSON. */
export const ASSIGNMENTS_PER_STATEMENT = 500;
/** Assignments that are sent to the keys' homes together. After an upgrade, a pool asks an object about each new key. */
export const ASSIGNMENTS_AT_ONCE = 500;
/** Longer than a request with 8 keys can be under way, at the longest timeout and with every plan guessed wrongly once. */
export const REFUSED_ATTEMPT_MS = 2 * MAX_ALL_KEYS * MAX_TIMEOUT_MS;
