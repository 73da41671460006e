// Forward auth: another proxy describes a request, and is told whether to let it through.
import * as z from "zod";
import { currentConfig } from "../config/cache.ts";
import { canonicalHost } from "../config/settings/sites.ts";
import { jsonReply } from "../http/reply.ts";
import { route } from "../http/route.ts";
import { refusalReply } from "../limits/http/refusal.ts";
import { type Address, clientAddress, parseEndpoint } from "../platform/input/address.ts";
import { wholeInQuery } from "../platform/input/fields.ts";
import { invalid } from "../platform/input/problem.ts";
import { type Arrival, admit, releaseAll, waitForTurn } from "./admit.ts";
import { addLimitHeaders, refusalHeaders, SHADOW_HEADER, shadowRefusals } from "./headers.ts";
import { findSite } from "./sites.ts";

const PATH = "/check";
/** `Authorization` is the visitor's own, and may be a rule's identity. */
const KEY_HEADER = "Tallygate-Key";

/** Proxies often keep the visitor's `Host`. Such a check must not be taken for a visit, and sent on with its key. */
export const isCheck = ({ headers }: Request, url: URL): boolean => url.pathname === PATH && headers.has(KEY_HEADER);

function requireHeader(headers: Headers, name: string, meaning: string): string {
  const value = headers.get(name);
  if (value) return value;
  throw invalid(name, `is required: have the proxy set it to ${meaning}`);
}

/** Each proxy appends the address that it saw, so only the last can be trusted. */
function forwardedAddress(headers: Headers): Address | undefined {
  const [last, before] = (headers.get("x-forwarded-for") ?? "").split(",").slice(-2).reverse().map(parseEndpoint);
  // Should Cloudflare append the proxy's own address, the visitor is the one before it.
  const isProxy = before && headers.has("cf-ray") && String(last) === String(clientAddress(headers));
  return isProxy ? before : last;
}

function describedArrival({ method, headers }: Request): Arrival {
  const hosts = requireHeader(headers, "X-Forwarded-Host", "the host that the visitor asked for");
  const uri = requireHeader(headers, "X-Forwarded-Uri", "the path and query that the visitor asked for");
  const host = canonicalHost(hosts.slice(hosts.lastIndexOf(",") + 1).trim());
  const site = URL.parse(`https://${host}`);
  if (!site) throw invalid("X-Forwarded-Host", "must be a host name");
  // The path is appended as text. Resolving it would read `//login` as another host.
  const url = URL.parse(site.origin + uri.replace(/^(https?:\/\/[^/?]*)?\/?/i, "/"));
  if (!url) throw invalid("X-Forwarded-Uri", 'must be a path such as "/api/cart?page=2"');
  const described = headers.get("x-forwarded-method")?.toUpperCase() || method;
  return { method: described, url, headers, address: forwardedAddress(headers) };
}

export const checkRoute = route(
  {
    method: "GET",
    path: PATH,
    access: "key",
    keyHeader: KEY_HEADER,
    summary: "Forward auth, by any method: charge the request that X-Forwarded-* describe",
    // Some proxies append the visitor's own query, so other fields are ignored, and a refusal is never a success.
    query: z.object({
      refuseWith: wholeInQuery(400, 599).optional().describe("The status of a refusal. nginx needs 403."),
    }),
    failures: {
      422: "The host is not one of the sites",
      429: "Refused. The problem also carries the decision",
      503: "The policy failed closed. The problem also carries the decision",
    },
  },
  async ({ query: { refuseWith } }, { env, req: { raw: request } }) => {
    const config = await currentConfig(env);
    const arrival = describedArrival(request);
    const { hostname } = arrival.url;
    const site = findSite(config.document.sites, hostname);
    if (!site) throw invalid("X-Forwarded-Host", `there is no site "${hostname}": add it under sites`, "unknown_site");

    const { charges, refusal } = await admit(env, config, site, arrival);
    if (refusal) {
      const reply = refusalReply(refusal, {
        ...refusalHeaders(request, refusal, config),
        "tallygate-reason": refusal.reason,
      });
      if (!refuseWith) return reply;
      const problem = { ...(await reply.json<object>()), status: refuseWith };
      return jsonReply(problem, refuseWith, Object.fromEntries(reply.headers));
    }
    // The proxy never says when its reply ends, and a place that was kept would refuse calls that are not in flight.
    await releaseAll(charges);
    await waitForTurn(charges, request.signal);
    // The shadow header is sent even when empty, so that a proxy which copies it overwrites the visitor's own.
    const headers = new Headers({ "cache-control": "no-store", [SHADOW_HEADER]: shadowRefusals(charges) });
    addLimitHeaders(headers, charges, config);
    return new Response(null, { headers });
  },
);
