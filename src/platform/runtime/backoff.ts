import { MAX_BACKOFF_MS } from "../bounds/delivery.ts";
import { SECOND_MS } from "../time.ts";

/** The pause before the next try, after this many failures in a row. */
export const backoffMs = (failures: number): number => Math.min(MAX_BACKOFF_MS, SECOND_MS * 2 ** (failures - 1));
