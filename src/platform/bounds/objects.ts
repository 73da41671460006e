import { DAY_MS, MINUTE_MS } from "../time.ts";

/** Somebody waits for a decision, so its wait is short. A pool at 250 calls a second sees two more in this time. */
export const KEY_LINGER = { calls: 4, ms: 8 };
/** Rows or records that one alarm run deletes, so that calls get in between. */
export const DELETES_PER_RUN = 2000;
/** Cloudflare may run an alarm a minute late. One that is later than this is taken to be lost, and set again. */
export const ALARM_LOST_MS = 2 * MINUTE_MS;
/** A debt can take longer to clear than a date can say, so an alarm for it is set a year at a time. */
export const MAX_ALARM_WAIT_MS = 366 * DAY_MS;
