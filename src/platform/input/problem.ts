/** A failure that the caller is told about, as an RFC 9457 problem with a stable `code`. */
export class Problem extends Error {
  override readonly name = "Problem";

  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    /** Further members of the problem document. */
    readonly fields: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

/** Input that parsed, but that cannot be accepted. `field` is a dotted path. */
export function invalid(field: string, message: string, code = "invalid_input", more?: Problem["fields"]): Problem {
  return new Problem(422, code, `${field}: ${message}`, { errors: [{ field, message }], ...more });
}

/** A passing fault: the same call can be sent again. */
export function unavailable(code: string, detail: string): Problem {
  return new Problem(503, code, detail, { retryable: true });
}
