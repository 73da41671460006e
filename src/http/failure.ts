import { Problem, unavailable } from "../platform/input/problem.ts";
import { logFault } from "../platform/runtime/log.ts";

const PROGRAM_ERRORS = [TypeError, RangeError, ReferenceError, SyntaxError];

/** Turns an error into a reply's problem. Only a Problem's message reaches the caller. Any other is logged. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  logFault("request_failed", error, { stack: error instanceof Error ? error.stack : undefined });
  if (PROGRAM_ERRORS.some((kind) => error instanceof kind)) {
    return new Problem(500, "internal_error", "Tallygate has a fault. The Worker's log has the details.");
  }
  return unavailable(
    "storage_unavailable",
    "An object, D1 or R2 did not answer, and the call may or may not have taken effect. Retry shortly.",
  );
}
