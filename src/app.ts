import { Hono } from "hono";
import { type Config, currentConfig } from "./config/cache.ts";
import { gate } from "./gate/gate.ts";
import { findSite } from "./gate/sites.ts";
import { toProblem } from "./http/failure.ts";
import { problemReply } from "./http/reply.ts";
import { Problem } from "./platform/input/problem.ts";
import type { Env } from "./platform/runtime/env.ts";
import type { Soon } from "./platform/runtime/soon.ts";
import { routes } from "./routes.ts";
import { viewCors } from "./views/worker/origins.ts";

const failureReply = (error: unknown): Response => problemReply(toProblem(error));

const api = new Hono<{ Bindings: Env }>({ strict: false });

api.use("/videos/*", viewCors);
for (const { contract, handle } of routes) api.on(contract.method, contract.path, handle);

api.notFound((c) => {
  const answers = (method: string) =>
    api.router.match(method, c.req.path)[0].some(([[, matched]]) => matched.method === method);
  const allow = [...new Set(routes.map(({ contract }) => contract.method))].filter(answers).join(", ");
  if (allow) return problemReply(new Problem(405, "method_not_allowed", `This path takes ${allow}.`), { allow });
  return problemReply(new Problem(404, "not_found", "There is no such route. GET /openapi.json lists them."));
});
api.onError(failureReply);

function dispatch(request: Request, env: Env, ctx: ExecutionContext, config: Config): Soon<Response> {
  const url = config.document.sites.length > 0 && new URL(request.url);
  const site = url && findSite(config.document.sites, url.hostname);
  return site ? gate(env, config, site, request, url).catch(failureReply) : api.fetch(request, env, ctx);
}

/** A gated site's host goes to the gate, whatever the path. Every other host reaches the API. */
export function handleRequest(request: Request, env: Env, ctx: ExecutionContext): Soon<Response> {
  const config = currentConfig(env);
  if (config instanceof Promise) return config.then((loaded) => dispatch(request, env, ctx, loaded), failureReply);
  return dispatch(request, env, ctx, config);
}
