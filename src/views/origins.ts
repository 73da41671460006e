import { cors } from "hono/cors";
import { type Config, currentConfig } from "../config/cache.ts";
import type { AppContext } from "../http/route.ts";
import { Problem } from "../platform/problem.ts";

function allowOrigin({ document: { views } }: Config, origin: string): string | undefined {
  return views.origins.includes("*") ? "*" : views.origins.find((allowed) => allowed === origin);
}

/** Lets the allowed sites' pages call the view routes. Authorization is not allowed, because no page may hold a key. */
export const viewCors = cors({
  origin: async (origin, c) => allowOrigin(await currentConfig(c.env), origin),
  allowMethods: ["GET", "POST"],
  allowHeaders: ["content-type"],
  exposeHeaders: ["retry-after"],
  maxAge: 7200,
});

/** CORS only hides a reply. A beacon needs none, so a write from another site's page has to be refused. */
export function requireAllowedOrigin(config: Config, c: AppContext): void {
  const origin = c.req.header("origin");
  if (origin === undefined || allowOrigin(config, origin)) return;
  throw new Problem(403, "origin_not_allowed", "Origin: this site is not in the configuration's views.origins.");
}
