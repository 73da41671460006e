// The package's `tallygate/express`.
export type { Decision, LimitStatus, Reason } from "./core/decision.ts";
export type { HeaderStyle } from "./limits/http/headers.ts";
export { type RateLimitOptions, rateLimit } from "./middleware/express.ts";
export type { Admitted, Charge, Limiter } from "./middleware/limiting.ts";
