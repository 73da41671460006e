import { isOutage, TallygateError } from "../client/error.ts";

/**
 * Whether a limiter threw because Tallygate is away, and not because the call or the set-up is wrong. A mistake must
 * never fail open. A service binding throws Tallygate's own problems with their `status` and `code`.
 */
export function isLimiterDown(error: unknown): boolean {
  if (error instanceof TallygateError) return isOutage(error);
  const { status, code, message } = Object(error);
  if (typeof status === "number") return status >= 500 && code !== "secret_unset";
  // A Worker whose compatibility date is before 2026-04-21 receives only the text of an error.
  return !/^Problem: |does not implement/.test(message);
}
