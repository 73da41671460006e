/** A call that failed. `code` is the problem's, or `timeout`, `network`, `bad_reply` or `max_wait`. */
export class TallygateError extends Error {
  override readonly name = "TallygateError";
  readonly code: string;
  /** Absent when there was no reply. */
  readonly status: number | undefined;
  /** The whole problem document, or the decision that ended a wait. */
  readonly problem: Readonly<Record<string, unknown>>;

  constructor(code: string, message: string, details: { status?: number; problem?: object; cause?: unknown } = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.status = details.status;
    this.problem = { ...details.problem };
  }
}

/** Whether the service failed, and not the call. An unset secret is a 503, but no wait will mend it. */
export const isOutage = (error: unknown): error is TallygateError =>
  error instanceof TallygateError && (error.status ?? 500) >= 500 && error.code !== "secret_unset";
