import type { Context, Env as HonoEnv, MiddlewareHandler } from "hono";
import type { Decision } from "../core/decision.ts";
import { appendLimitHeaders, type HeaderStyle, limitHeaders } from "../limits/http/headers.ts";
import { isPreflight } from "../limits/http/preflight.ts";
import { refusalReply } from "../limits/http/refusal.ts";
import type { LimitRequest } from "../limits/schemas.ts";
import { clientAddress, subscriberRange } from "../platform/input/address.ts";

/** Anything that decides: a service binding to `TallygateService`, or the HTTP client. */
export interface Limiter {
  limit(request: LimitRequest): Promise<Decision>;
}

type FromContext<E extends HonoEnv, Value> = (c: Context<E>) => Value | Promise<Value>;

export interface RateLimitOptions<E extends HonoEnv> {
  limiter: Limiter | ((c: Context<E>) => Limiter);
  /** A configured policy's name, or inline limits. By default `"default"`. */
  policy?: LimitRequest["policy"] | FromContext<E, LimitRequest["policy"]>;
  /** Who is calling. Without one, the caller is their address, IPv6 by /56. */
  key?: FromContext<E, string | null | undefined>;
  /** The key is a credential, so only its pseudonym is stored. */
  secret?: boolean;
  cost?: number | FromContext<E, number>;
  /** By default `["draft-10"]`. */
  headers?: HeaderStyle[];
  /** Replaces the default refusal, an RFC 9457 problem. The headers are added to it. */
  onRefused?: (c: Context<E>, decision: Decision) => Response | Promise<Response>;
}

declare module "hono" {
  interface ContextVariableMap {
    /** The decision that let this request through. */
    rateLimit: Decision;
  }
}

/** A fetched reply's headers cannot be changed, so they are added to a copy, which keeps a WebSocket too. */
function withHeaders(response: Response, fields: Record<string, string>): Response {
  const copy = new Response(response.body, response);
  appendLimitHeaders(copy.headers, fields);
  return copy;
}

/** Limits the requests that pass through it, and waits out a leaky bucket's delay. Preflights are free. */
export function rateLimit<E extends HonoEnv = HonoEnv>(options: RateLimitOptions<E>): MiddlewareHandler<E> {
  const { limiter, policy, key, secret, cost, headers = ["draft-10"], onRefused } = options;
  if (!limiter) throw new TypeError("rateLimit needs a limiter, such as (c) => c.env.TALLYGATE");

  async function requestFor(c: Context<E>): Promise<LimitRequest> {
    const address = clientAddress(c.req.raw.headers);
    const named = await key?.(c);
    const who = named || (address && subscriberRange(address));
    if (!who) throw new TypeError("rateLimit needs a key, because this request has no CF-Connecting-IP header");
    return {
      key: who,
      secret: named ? secret : undefined,
      address: address?.toString(),
      policy: typeof policy === "function" ? await policy(c) : policy,
      cost: typeof cost === "function" ? await cost(c) : cost,
    };
  }

  return async function rateLimit(c, next) {
    if (isPreflight(c.req.raw)) return next();
    const decision = await (typeof limiter === "function" ? limiter(c) : limiter).limit(await requestFor(c));
    const fields = limitHeaders(decision, headers, Date.now());
    if (!decision.allowed)
      return onRefused ? withHeaders(await onRefused(c, decision), fields) : refusalReply(decision, fields);

    c.set("rateLimit", decision);
    if (decision.delayMs > 0) await new Promise((resolve) => setTimeout(resolve, decision.delayMs));
    await next();
    const reply = withHeaders(c.res, fields);
    // Hono copies the old reply's headers over a new one's, unless it is cleared first.
    c.res = undefined;
    c.res = reply;
  };
}
