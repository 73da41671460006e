import type { Config } from "../config/cache.ts";
import { type HeaderFields, problemReply } from "../http/reply.ts";
import { appendLimitHeaders, limitHeaders } from "../limits/http/headers.ts";
import { isPreflight } from "../limits/http/preflight.ts";
import { refusalReply } from "../limits/http/refusal.ts";
import { Problem } from "../platform/input/problem.ts";
import type { Env } from "../platform/runtime/env.ts";
import { logFault } from "../platform/runtime/log.ts";
import { admit, type Charge, refundAll } from "./admit.ts";
import { forward } from "./forward.ts";
import { matchingRules, type Site } from "./sites.ts";

/** Cloudflare answers with these itself when it could not connect to the origin. */
const NEVER_REACHED = [521, 522, 523, 525, 526, 530];

/** The origin never sees a refused request, so its CORS headers are missing. These let the page's script read the reply. */
function ownReplyHeaders(request: Request, fields: HeaderFields): HeaderFields {
  const origin = request.headers.get("origin");
  const cors = origin && {
    "access-control-allow-origin": origin,
    "access-control-allow-credentials": "true",
    "access-control-expose-headers": Object.keys(fields).join(", "),
  };
  return { ...fields, ...cors, vary: "Origin", "cache-control": "no-store" };
}

function withLimitHeaders(answer: Response, charges: Charge[], config: Config): Response {
  if (charges.length === 0) return answer;
  const reply = new Response(answer.body, answer);
  const exposed = new Set<string>();
  for (const { decision } of charges.toSorted((a, b) => a.decision.remaining - b.decision.remaining)) {
    const fields = limitHeaders(decision, config.document.rateLimitHeaders, Date.now());
    appendLimitHeaders(reply.headers, fields);
    for (const name of Object.keys(fields)) exposed.add(name);
  }
  if (exposed.size > 0 && reply.headers.has("access-control-allow-origin")) {
    reply.headers.append("access-control-expose-headers", [...exposed].join(", "));
  }
  return reply;
}

/** Applies a site's rules to a request, and passes it to the origin if they all allow it. */
export async function gate(env: Env, config: Config, site: Site, request: Request, url: URL): Promise<Response> {
  const rules = isPreflight(request) ? [] : matchingRules(site, request.method, url.pathname);
  const admission = await admit(env, config, { site, rules, request, url });
  if ("refusal" in admission) {
    const fields = limitHeaders(admission.refusal, config.document.rateLimitHeaders, Date.now());
    return refusalReply(admission.refusal, ownReplyHeaders(request, fields));
  }
  const { charges } = admission;
  const delayMs = Math.max(0, ...charges.map(({ decision }) => decision.delayMs));
  if (delayMs > 0) await scheduler.wait(delayMs);

  let answer: Response;
  let uploadBroke = false;
  try {
    answer = await forward(request, url, site, () => {
      uploadBroke = true;
    });
  } catch (error) {
    logFault("origin_unreachable", error instanceof Error ? error.name : "unknown", { site: site.host });
    // The origin may have done the work, and a client could break off every upload on purpose.
    if (!uploadBroke) await refundAll(charges);
    return problemReply(
      new Problem(502, "origin_unreachable", "The origin did not answer. Retry shortly."),
      ownReplyHeaders(request, {}),
    );
  }
  const { status } = answer;
  await refundAll(
    charges.filter(({ rule }) => NEVER_REACHED.includes(status) || rule.countStatuses?.includes(status) === false),
  );
  return withLimitHeaders(answer, charges, config);
}
