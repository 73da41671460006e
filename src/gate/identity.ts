// Turns an identity into the key that its budget is stored under.
import { canonicalHost } from "../config/settings/sites.ts";
import { storedKey } from "../keys/stored-key.ts";
import type { FindGateCaller } from "../limits/worker/caller.ts";
import type { Caller } from "../limits/worker/policy.ts";
import { pseudonym } from "../platform/crypto/pseudonym.ts";
import { type Address, parseEndpoint, parseRange, subscriberRange } from "../platform/input/address.ts";
import { invalid } from "../platform/input/problem.ts";
import type { Secrets } from "../platform/runtime/env.ts";
import { bearerToken, clientAt, credentialOf, type Identity, isShared } from "./rules.ts";
import { findSite, type Rule, type Site } from "./sites.ts";

/** Enough of the host and rule to recognise a key on the dashboard, within a key's 256 bytes. */
const LABEL_CHARACTERS = 48;

export async function callerOf(secrets: Secrets, site: Site, rule: Rule, identity: Identity): Promise<Caller> {
  if (isShared(rule, identity)) return { key: await storedKey(secrets, identity.name, true), ...identity };
  const label = [...`${site.host} ${rule.name}`].slice(0, LABEL_CHARACTERS).join("");
  // Credentials are kept apart from addresses, or a client could spend someone else's budget by sending their address.
  const hashed = await pseudonym(
    secrets,
    "key",
    JSON.stringify([site.host, rule.name, identity.unverified ?? false, identity.name]),
  );
  return { key: `gate:${label}:${hashed}`, ...identity };
}

const readAddress = (text: string): Address | undefined => parseRange(text)?.[0] ?? parseEndpoint(text);

function asSubscriber(value: string): string {
  const address = readAddress(value);
  return address ? subscriberRange(address) : value;
}

/** What an operator typed is an address if it reads as one, unless it is written `header:NAME=VALUE` or the like. */
function readIdentity(rule: Rule, typed: string): Identity {
  const address = readAddress(typed);
  if (address) return clientAt(address);
  const { key } = rule;
  const kind = key.find((each) => each !== "ip" && typed.toLowerCase().startsWith(`${each.toLowerCase()}=`));
  const value = kind ? typed.slice(kind.length + 1) : (key.includes("bearer") && bearerToken(typed)) || typed;
  const combined = (kind ? [kind] : key).filter((each) => each.includes("+"));
  const parts = combined.length > 0 ? value.split("+") : [value];
  const hasAddress = combined.some((each) => each.split("+").includes("ip"));
  return credentialOf(rule, hasAddress ? parts.map(asSubscriber) : parts);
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
  return { caller: await callerOf(env, site, rule, readIdentity(rule, subject.identity)), policy: rule.policy };
};
