import type { Config } from "../config/cache.ts";
import type { Decision } from "../core/decision.ts";
import { decide, knownRefusal, type Ruling } from "../limits/worker/decide.ts";
import type { Question } from "../limits/worker/plans.ts";
import { requirePolicy } from "../limits/worker/policy.ts";
import { MAX_GATE_DELAY_MS } from "../platform/bounds/gate.ts";
import type { Env } from "../platform/runtime/env.ts";
import { requestCaller } from "./identity.ts";
import type { Rule, Site } from "./sites.ts";

export interface Charge extends Ruling {
  rule: Rule;
}

export async function refundAll(charges: Charge[]): Promise<void> {
  await Promise.all(charges.map(({ refund }) => refund?.()));
}

/** A turn that is too far off is a refusal until it comes within reach. */
function withinReach(decision: Decision): Decision {
  const retryAfterMs = decision.delayMs - MAX_GATE_DELAY_MS;
  if (retryAfterMs <= 0) return decision;
  const limits = decision.limits.map((status) => ({ ...status, remaining: 0, nextMs: retryAfterMs, retryAfterMs }));
  return { ...decision, allowed: false, reason: "limited", remaining: 0, retryAfterMs, delayMs: 0, limits };
}

/** Charges every rule, or none. */
export async function admit(
  env: Env,
  config: Config,
  { site, rules, request, url }: { site: Site; rules: Rule[]; request: Request; url: URL },
): Promise<{ charges: Charge[] } | { refusal: Decision }> {
  const asks = await Promise.all(
    rules.map(async (rule) => {
      const caller = await requestCaller(env, site, rule, request, url);
      const question: Question = {
        caller,
        policy: requirePolicy(config.document.policies, rule.policy),
        cost: rule.cost ?? 1,
      };
      return { rule, question };
    }),
  );
  // One at a time, a caller's own budget before any that is shared by address. Were they charged
  // together, a throttled caller's flood would keep the shared one empty while its refunds travelled.
  asks.sort((a, b) => Number(b.question.caller.unverified ?? false) - Number(a.question.caller.unverified ?? false));

  for (const { question } of asks) {
    const refusal = knownRefusal(env, config, question);
    if (refusal) return { refusal };
  }
  const charges: Charge[] = [];
  try {
    for (const { rule, question } of asks) {
      const ruling = await decide(env, config, question);
      charges.push({ rule, ...ruling });
      const decision = withinReach(ruling.decision);
      if (!decision.allowed) return { refusal: decision };
    }
    return { charges: charges.splice(0) };
  } finally {
    await refundAll(charges);
  }
}
