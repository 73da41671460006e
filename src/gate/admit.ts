// Charges a site's rules for one request, for the gate and for `/check`.
import type { Config } from "../config/cache.ts";
import type { Decision } from "../core/decision.ts";
import { isPreflight } from "../limits/http/preflight.ts";
import { decide, knownRefusal } from "../limits/worker/decide.ts";
import { requirePolicy } from "../limits/worker/policy.ts";
import type { Address } from "../platform/input/address.ts";
import type { Env } from "../platform/runtime/env.ts";
import { callerOf } from "./identity.ts";
import { reportMissingAddress } from "./problems.ts";
import { chargingOrder, clientAt, refuseLongDelay } from "./rules.ts";
import { matchingRules, type Rule, type Site } from "./sites.ts";

/** The request that is to be charged. */
export interface Arrival {
  method: string;
  url: URL;
  headers: Headers;
  address: Address | undefined;
}

/** What one rule charged. */
export interface Charge {
  rule: Rule;
  decision: Decision;
  refund?: () => Promise<void>;
  /** Present when the request holds a place in flight. */
  release?: () => Promise<void>;
}

export async function refundAll(charges: Charge[]): Promise<void> {
  await Promise.all(charges.map(({ refund }) => refund?.()));
}

export async function releaseAll(charges: Charge[]): Promise<void> {
  await Promise.all(charges.map(({ release }) => release?.()));
}

/** Charges every rule that matches, or none. */
export async function admit(
  env: Env,
  config: Config,
  site: Site,
  { method, url, headers, address }: Arrival,
): Promise<{ charges: Charge[] } | { refusal: Decision }> {
  const rules = isPreflight({ method, headers }) ? [] : matchingRules(site, method, url.pathname);
  if (rules.length === 0) return { charges: [] };
  if (!address) reportMissingAddress(env, site);
  const calls = await Promise.all(
    chargingOrder(rules, { url, headers, client: clientAt(address) }).map(async ({ rule, identity }) => ({
      rule,
      call: {
        caller: await callerOf(env, site, rule, identity),
        policy: requirePolicy(config.document.policies, rule.policy),
        cost: rule.cost ?? 1,
        makeId: true as const,
        // A refund to a lease is lost when the lease ends, and such a rule refunds most of its charges.
        ...(rule.countStatuses && { exact: true as const }),
      },
    })),
  );

  for (const { call } of calls) {
    const refusal = knownRefusal(env, config, call);
    if (refusal) return { refusal };
  }
  const charges: Charge[] = [];
  try {
    // One at a time. Otherwise a throttled caller's flood would keep a shared budget empty while its refunds travelled.
    for (const { rule, call } of calls) {
      const result = await decide(env, config, call);
      charges.push({ rule, ...result });
      const decision = refuseLongDelay(result.decision);
      if (!decision.allowed) return { refusal: decision };
    }
    return { charges: charges.splice(0) };
  } finally {
    await refundAll(charges);
  }
}

/** Waits out the longest delay that a leaky bucket asked for. It ends early if `signal` aborts. */
export async function waitForTurn(charges: Charge[], signal: AbortSignal): Promise<void> {
  const delayMs = Math.max(0, ...charges.map(({ decision }) => decision.delayMs));
  if (delayMs > 0) await scheduler.wait(delayMs, { signal }).catch(() => {});
}
