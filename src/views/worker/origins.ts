import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { type Config, currentConfig } from "../../config/cache.ts";
import type { AppContext } from "../../http/route.ts";
import { Problem } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";

function allowOrigin({ document: { views } }: Config, origin: string): string | undefined {
  return views.origins.includes("*") ? "*" : views.origins.find((allowed) => allowed === origin);
}

/** Authorization is not among the allowed headers, because no page may hold a key. */
const preflight = cors({
  origin: async (origin, c) => allowOrigin(await currentConfig(c.env), origin),
  allowMethods: ["GET", "POST"],
  allowHeaders: ["content-type"],
  maxAge: 7200,
});

/** Lets the allowed sites' pages call the view routes. Hono's `cors` would copy every reply, so it takes only preflights. */
export const viewCors: MiddlewareHandler<{ Bindings: Env }> = async (c, next) => {
  if (c.req.method === "OPTIONS") return preflight(c, next);
  const allowed = allowOrigin(await currentConfig(c.env), c.req.header("origin") ?? "");
  await next();
  const { headers, ok } = c.res;
  if (allowed) headers.set("access-control-allow-origin", allowed);
  if (allowed !== "*") headers.set("vary", "Origin");
  if (!ok) headers.set("access-control-expose-headers", "retry-after");
};

/** CORS only hides a reply. A beacon needs none, so a write from another site's page has to be refused. */
export function requireAllowedOrigin(config: Config, c: AppContext): void {
  const origin = c.req.header("origin");
  if (origin === undefined || allowOrigin(config, origin)) return;
  throw new Problem(403, "origin_not_allowed", "Origin: this site is not in the configuration's views.origins.");
}
