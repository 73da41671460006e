import { SECOND_MS } from "../time.ts";

/** An isolate looks for a change in the background after this long. */
export const CONFIG_REFRESH_MS = 5 * SECOND_MS;
/** After this long, a request waits for the look. */
export const CONFIG_MAX_AGE_MS = 10 * SECOND_MS;
/** Past this, D1 counts as unreachable and the last configuration stays in force. */
export const CONFIG_READ_TIMEOUT_MS = SECOND_MS;
/** A new isolate has nothing to fall back on, so it waits this long for the copy. */
export const CONFIG_FIRST_READ_TIMEOUT_MS = 10 * SECOND_MS;
/** Revisions that can be read back. At 1 MiB each they take at most 2% of D1. */
export const KEPT_REVISIONS = 200;
