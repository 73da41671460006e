import { SECOND_MS } from "../time.ts";

/** A change holds everywhere after this long: a request waits rather than use anything read from D1 earlier. */
export const CONFIG_MAX_AGE_MS = 10 * SECOND_MS;
/** An isolate asks a copy for changes this often, in the background, while it has requests. */
export const CONFIG_REFRESH_MS = 5 * SECOND_MS;
/** A copy that is being asked reads D1 this often. With the above, it leaves 2 s for the background read to finish. */
export const COPY_REFRESH_MS = 3 * SECOND_MS;
/** 10,000 isolates make 250 calls a second to each, a quarter of what an object takes. */
export const CONFIG_COPIES = 8;
/** Past this, D1 counts as unreachable and the last configuration stays in force. */
export const CONFIG_READ_TIMEOUT_MS = SECOND_MS;
/** Leaves a copy time to give up on D1 first. */
export const COPY_READ_TIMEOUT_MS = 2 * SECOND_MS;
/** An isolate or copy that has no configuration to fall back on waits this many times as long. */
export const FIRST_READ_FACTOR = 5;
/** Revisions that can be read back. At 1 MiB each they take at most 2% of D1. */
export const KEPT_REVISIONS = 200;
