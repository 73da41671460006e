import type { Decision } from "../core/decision.ts";
import { MINUTE_MS } from "../platform/time.ts";
import { TallygateError } from "./error.ts";
import { sleep } from "./sleep.ts";

export interface WaitOptions {
  /** Give up as soon as the turn is known to be further off than this. By default a minute. It may be Infinity. */
  maxWaitMs?: number;
  signal?: AbortSignal;
}

/** Asks until the call is allowed, and then waits out its delay. It returns only when the caller may go ahead. */
export async function waitForTurn(
  decide: () => Promise<Decision>,
  { maxWaitMs = MINUTE_MS, signal }: WaitOptions,
): Promise<Decision> {
  if (!(maxWaitMs >= 0)) throw new RangeError("maxWaitMs: must be 0 or more");
  const deadlineMs = Date.now() + maxWaitMs;
  for (;;) {
    const decision = await decide();
    const giveUp = (code: string, message: string) => new TallygateError(code, message, { problem: decision });
    const waitMs = decision.allowed ? decision.delayMs : decision.retryAfterMs;
    if (waitMs === null) throw giveUp(decision.reason, `No wait lets this call pass: it is ${decision.reason}.`);
    // A leaky bucket's turn that is given up stays spent. A refund would give two later calls the same turn.
    if (waitMs > Math.max(0, deadlineMs - Date.now())) {
      throw giveUp("max_wait", `The turn is ${waitMs} ms off, which is past the maxWaitMs of ${maxWaitMs}.`);
    }
    await sleep(waitMs, signal);
    if (decision.allowed) return decision;
  }
}
