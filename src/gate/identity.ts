import { parse as parseCookies } from "hono/utils/cookie";
import { canonicalHost } from "../config/settings/sites.ts";
import type { Caller } from "../limits/worker/caller.ts";
import type { FindGateCaller } from "../limits/worker/operations.ts";
import { pseudonym } from "../platform/crypto/pseudonym.ts";
import { type Address, clientAddress, parseRange, subscriberRange } from "../platform/input/address.ts";
import { invalid } from "../platform/input/problem.ts";
import type { Secrets } from "../platform/runtime/env.ts";
import { findSite, type Rule, type Site } from "./sites.ts";

/** Enough of the host and rule to recognise a key on the dashboard, within a key's 256 bytes. */
const LABEL_CHARACTERS = 48;

/** Requests with no address, which Cloudflare never sends, share one budget rather than escape. */
const addressName = (address: Address | undefined): string => (address ? subscriberRange(address) : "unknown");

async function toCaller(secrets: Secrets, site: Site, rule: Rule, who: Omit<Caller, "key">): Promise<Caller> {
  const label = [...`${site.host} ${rule.name}`].slice(0, LABEL_CHARACTERS).join("");
  // Credentials are kept apart from addresses, or a client could spend someone else's budget by sending their address.
  const hashed = await pseudonym(
    secrets,
    "key",
    JSON.stringify([site.host, rule.name, who.unverified ?? false, who.name]),
  );
  return { key: `gate:${label}:${hashed}`, ...who };
}

function readPart(part: string, request: Request, url: URL, address: Address | undefined): string | null | undefined {
  const name = part.slice(part.indexOf(":") + 1);
  if (part.startsWith("header:")) return request.headers.get(name);
  if (part.startsWith("cookie:")) return parseCookies(request.headers.get("cookie") ?? "", name)[name];
  if (part.startsWith("query:")) return url.searchParams.get(name);
  return addressName(address);
}

/** The first of the rule's identities that the request has, or else its address. */
export function requestCaller(secrets: Secrets, site: Site, rule: Rule, request: Request, url: URL): Promise<Caller> {
  const address = clientAddress(request.headers);
  for (const identity of rule.key) {
    if (identity === "ip") break;
    const kinds = identity.split("+");
    const parts = kinds.flatMap((kind) => readPart(kind, request, url, address) || []);
    if (parts.length === kinds.length)
      return toCaller(secrets, site, rule, { name: parts.join("+"), parts, address, unverified: true });
  }
  return toCaller(secrets, site, rule, { name: addressName(address), address });
}

function spellAsGate(value: string): string {
  const range = parseRange(value);
  return range ? subscriberRange(range[0]) : value;
}

/** An identity is an address if it reads as one, unless it is written `header:NAME=VALUE` or the like. */
function readIdentity({ key }: Rule, identity: string): Omit<Caller, "key"> {
  const address = parseRange(identity)?.[0];
  if (address) return { name: addressName(address), address };
  const kind = key.find((each) => each !== "ip" && identity.toLowerCase().startsWith(`${each.toLowerCase()}=`));
  const value = kind ? identity.slice(kind.length + 1) : identity;
  const combined = (kind ? [kind] : key).filter((each) => each.includes("+"));
  const parts = combined.length > 0 ? value.split("+") : [value];
  const hasAddress = combined.some((each) => each.split("+").includes("ip"));
  return { name: (hasAddress ? parts.map(spellAsGate) : parts).join("+"), parts, unverified: true };
}

/** The caller that an operator means by a site, a rule's name and an address or credential. */
export const findGateCaller: FindGateCaller = async (env, config, subject) => {
  const site = findSite(config.document.sites, canonicalHost(subject.site));
  if (!site)
    throw invalid("site", `there is no site "${subject.site}": give a host from the configuration`, "unknown_site");
  const rule = site.rules.find(({ name }) => name === subject.rule);
  if (!rule) {
    const names = site.rules.map(({ name }) => JSON.stringify(name)).join(", ");
    throw invalid("rule", `there is no rule "${subject.rule}": this site has ${names || "none"}`, "unknown_rule");
  }
  return { caller: await toCaller(env, site, rule, readIdentity(rule, subject.identity)), policy: rule.policy };
};
