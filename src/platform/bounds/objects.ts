import { MINUTE_MS } from "../time.ts";

/** Views that a busy object gathers into one write. Four puts the rows written under half a row a view. */
export const COMMIT_COMPANY = 4;
/** The longest it waits for them: the time in which a shard at 60 views a second sees five. */
export const COMMIT_PATIENCE_MS = 80;
/** Rows that one alarm run deletes, so that calls get in between. */
export const DELETES_PER_RUN = 2000;
/** Cloudflare may run an alarm a minute late. One that is later than this is taken to be lost, and set again. */
export const ALARM_LOST_MS = 2 * MINUTE_MS;
