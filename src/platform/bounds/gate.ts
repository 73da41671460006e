import { SECOND_MS } from "../time.ts";

/** The longest that a request is kept waiting for a leaky bucket. Clients give up soon after. */
export const MAX_GATE_DELAY_MS = 30 * SECOND_MS;
/** Rules are tried in turn on every request. */
export const MAX_RULES_PER_SITE = 200;
