// The package's `tallygate/hono`.
export type { Decision, LimitStatus, Reason } from "./limits/decision.ts";
export type { HeaderStyle } from "./limits/headers.ts";
export { type Limiter, type RateLimitOptions, rateLimit } from "./limits/middleware.ts";
