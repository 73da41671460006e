import { MIB } from "../bytes.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../time.ts";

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
/** Rows in one query for a CSV file, so that millions of rows stay within D1's 1,000 queries. */
export const CSV_QUERY_ROWS = 10_000;
