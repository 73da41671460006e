import { logFault } from "../platform/runtime/log.ts";

const PAUSES_MS = [50, 500];

/** Tries work that is safe to repeat up to three times. It is for the places that no Workflow step retries. */
export async function retried<Result>(work: () => Promise<Result>): Promise<Result> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await work();
    } catch (error) {
      logFault("payouts_work_retried", error);
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }
  return work();
}
