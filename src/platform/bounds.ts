// Every fixed bound, with its reason. What an operator can change is in each feature's settings.ts.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./time.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

// Requests

/** Room for a full batch of hits with the longest keys and ids. */
export const MAX_BODY_BYTES = MIB;
/** Room for a URL or a composite id, and still cheap to index. */
export const MAX_TEXT_BYTES = 256;
/** Twice the depth of the deepest valid document, and far from the stack's. */
export const MAX_JSON_DEPTH = 16;
/** Each key in a batch is a subrequest. */
export const MAX_BATCH_HITS = 1000;
/** Sums of thousands of these still fit a double exactly. */
export const MAX_AMOUNT = 1e12;
export const PAGE_ROWS = 1000;

// Hits

export const RING_SECONDS = 300;
/** Callers' clocks drift. A time further ahead is more likely milliseconds, or a mistake. */
export const MAX_AHEAD_SECONDS = 5;
/** A read of a striped counter calls every stripe. */
export const MAX_STRIPES = 256;
/** For hits and for limits each. It keeps one object's receipts to a few hundred megabytes. */
export const MAX_LIVE_IDS = 1_000_000;

// Limits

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

// Gate

/** The longest that a request is kept waiting for a leaky bucket. Clients give up soon after. */
export const MAX_GATE_DELAY_MS = 30 * SECOND_MS;
/** Rules are tried in turn on every request. */
export const MAX_RULES_PER_SITE = 200;

// Configuration

/** An isolate looks for a change in the background after this long. */
export const CONFIG_REFRESH_MS = 5 * SECOND_MS;
/** After this long, a request waits for the look. */
export const CONFIG_MAX_AGE_MS = 10 * SECOND_MS;
/** Past this, D1 counts as unreachable and the last configuration stays in force. */
export const CONFIG_READ_TIMEOUT_MS = SECOND_MS;
/** A new isolate has nothing to fall back on, so it waits this long for the copy. */
export const CONFIG_FIRST_READ_TIMEOUT_MS = 10 * SECOND_MS;

// Views

export const WATCH_MS = 30 * SECOND_MS;
export const TOKEN_LIFE_MS = HOUR_MS;
/** A dedupe set is deleted this long after its last token expired, in case its object moves to a slower clock. */
export const CLOCK_SKEW_MS = MINUTE_MS;
/** How often a busy video or shard passes its work on. */
export const VIEW_TICK_MS = 2 * SECOND_MS;
/** Each shard calls its home once a tick, and an object takes about 1,000 calls a second. */
export const MAX_SHARDS = 512;
/** Groups of views that the burst checker tells apart in one second. The smallest of the rest are pooled. */
export const MAX_SOURCES_PER_SECOND = 64;
/** Groups that wait in a state row for the checker: over half a minute of the most varied traffic, in about 300 KB. */
export const MAX_WAITING_CELLS = 4096;
/** Members of a dedupe set in one reply to a shard: about a megabyte. */
export const SLICE_MEMBERS = 50_000;
/** Networks and prefixes whose usual share a video remembers. */
export const MAX_BASELINE_SOURCES = 256;
/** Holds in force on one video. A burst from more networks than this is not from one network. */
export const MAX_ACTIVE_HOLDS = 32;
/** A page of thumbnails. */
export const MAX_BATCH_VIDEOS = 100;
export const COUNT_CACHE_MS = SECOND_MS;

// Delivery

/** Reading the health figures calls every journal. */
export const MAX_JOURNALS = 1024;
/** Log lines gather in an object's state row up to this size, so that a commit writes one row. */
export const OUTBOX_CHUNK_BYTES = 16 * KIB;
/** Chunks in one call to a journal, which stores them as one row of at most 2 MB. */
export const CHUNKS_PER_DELIVERY = 32;
/** A segment is built, and later read, whole in memory. It may run over by one delivery. */
export const SEGMENT_BYTES = 4 * MIB;
/** R2 charges for each put, so a journal that is not behind writes no more often. */
export const SEGMENT_SPACING_MS = 10 * SECOND_MS;
/** D1 runs one query at a time, so a journal that is not behind writes no more often. */
export const D1_SPACING_MS = SECOND_MS;
/** The rows of one batch travel as JSON in bound values of at most 2 MB. */
export const D1_BATCH_BYTES = 512 * KIB;
/** How long a journal recognises a repeated delivery. A later repeat is logged twice, and the recount drops it. */
export const DELIVERY_MEMORY_MS = 2 * HOUR_MS;
/** An object's alarm runs do not overlap, so a hand-over that hangs would stall all its other work. */
export const HAND_OVER_TIMEOUT_MS = 10 * SECOND_MS;
/** The pause after a failed hand-over doubles up to this, so a backlog starts to drain soon after an outage. */
export const MAX_BACKOFF_MS = 30 * SECOND_MS;

// Objects

/** Views that a busy object gathers into one write. Four puts the rows written under half a row a view. */
export const COMMIT_COMPANY = 4;
/** The longest it waits for them: the time in which a shard at 60 views a second sees five. */
export const COMMIT_PATIENCE_MS = 80;
/** Rows that one alarm run deletes, so that calls get in between. */
export const DELETES_PER_RUN = 2000;
/** Cloudflare may run an alarm a minute late. One that is later than this is taken to be lost, and set again. */
export const ALARM_LOST_MS = 2 * MINUTE_MS;

// Payouts

export const MAX_IMPORT_BYTES = 8 * MIB;
export const MAX_IMPORT_LINES = 10_000;
/** Each day in an import is a subrequest. */
export const MAX_IMPORT_DAYS = 2000;
/** Each segment in an export is a subrequest, and a request has 10,000. */
export const EXPORT_PAGES = 5;
/** Of gzipped segments in one export, which a request can unpack within its 30 s of CPU. */
export const EXPORT_BYTES = 64 * MIB;
/** Every task that reads the log holds the whole list, which is then about 15 MB. */
export const MAX_BOTS = 200_000;
/** After a day's end, its last tokens live for an hour, and their views get another to reach the log. */
export const FINAL_AFTER_MS = 2 * HOUR_MS;
/** Longer than a step may take. A run that has been silent for this long has died. */
export const RECOUNT_SILENCE_MS = 15 * MINUTE_MS;
/** Each costs the cron trigger a few D1 queries of its 1,000. The rest wait for the next night. */
export const RECOUNTS_PER_NIGHT = 100;
/** Pages of a day's segments that a request lists to see a change. A longer log is compared in a Workflow. */
export const QUICK_LISTING_PAGES = 10;
/** For this long such a log is compared each night, in case a journal was behind. Each time takes one of the night's runs. */
export const LATE_LOG_MS = 7 * DAY_MS;
/** The work lines that one task reads. As strings, maps and output they take about five times as much. */
export const TASK_BYTES = 8 * MIB;
/** The files that one task reads, each with a subrequest. */
export const TASK_FILES = 256;
/** Two rounds of this many buckets cut a billion views down to tasks. */
export const SHUFFLE_BUCKETS = 128;
/** Each round shrinks even a single key's lines, so a shuffle this deep has met a fault. */
export const MAX_SHUFFLE_ROUNDS = 16;
/** What an instance spends on tasks. The rest of its 10,000 subrequests is for planning and for its children. */
export const INSTANCE_SUBREQUESTS = 5000;
/** Children that one instance runs at once. More would only queue at D1. */
export const CHILDREN_AT_ONCE = 16;
/** A Worker has six connections, and one is kept for writing. */
export const READS_AT_ONCE = 5;
/** Videos in the search for rings. Those with the fewest established viewers for each new one come first. */
export const MAX_RING_VIDEOS = 20_000;
/** An account's videos are paired with each other, so only this many of them are, in the same order. */
export const MAX_PAIRED_VIDEOS = 12;
/** Pairs of videos that the search for rings keeps, the closest first. */
export const MAX_RING_LINKS = 100_000;
/** Rows in one query for a CSV file, so that millions of rows stay within D1's 1,000 queries. */
export const CSV_QUERY_ROWS = 10_000;
