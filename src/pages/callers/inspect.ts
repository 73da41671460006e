// Gathers all that is known about one caller.
import type { Config } from "../../config/cache.ts";
import { ruleName } from "../../config/settings/sites.ts";
import { findGateCaller } from "../../gate/identity.ts";
import { countHitsInWindow } from "../../hits/hits.ts";
import { storedKey } from "../../keys/stored-key.ts";
import { readTotals } from "../../keys/totals-store.ts";
import { readAssignment } from "../../limits/worker/assignments-store.ts";
import { peek } from "../../limits/worker/operations.ts";
import { MAX_INSPECTED_POLICIES } from "../../platform/bounds/callers.ts";
import { invalid } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import type { CallerDetail, InspectRequest, Subject } from "./schemas.ts";

/** The policies that a stored key can be limited by. One of the gate's keys starts with its site and rule, cut short. */
function policiesOf({ document }: Config, key: string): string[] {
  const label = /^gate:(.*):[\da-f]+$/s.exec(key)?.[1];
  if (label === undefined) return Object.keys(document.policies);
  const rules = document.sites.flatMap(({ host, rules }) =>
    rules.map((rule) => ({ ...rule, label: `${host} ${ruleName(rule)}` })),
  );
  const exact = rules.filter((rule) => rule.label === label);
  return (exact.length > 0 ? exact : rules.filter((rule) => rule.label.startsWith(label))).map(({ policy }) => policy);
}

/** Totals alone would miss a caller whose first calls are too recent for them, or whose policy keeps none. */
function isKnown({ assignment, totals, recent, lastRefusal, budgets }: Omit<CallerDetail, "seen">): boolean {
  const { hits, allowed, denied } = totals;
  const hasState = budgets.some(
    ({ decision: { reason, limits } }) =>
      reason === "blocked" ||
      reason === "locked_out" ||
      limits.some(({ kind, remaining, resetMs }) => (kind === "balance" ? remaining !== 0 : resetMs > 0)),
  );
  return (
    assignment !== null || lastRefusal !== null || hits + allowed + denied > 0 || recent.hits.some(Boolean) || hasState
  );
}

async function storedKeyOf(env: Env, config: Config, { key, secret, site, rule, identity }: Subject): Promise<string> {
  if (key !== undefined) return storedKey(env, key, secret);
  if (site && rule && identity) return (await findGateCaller(env, config, { site, rule, identity })).caller.key;
  throw invalid("key", "give either key, or all of site, rule and identity");
}

export async function inspectCaller(
  env: Env,
  config: Config,
  { policy, ...subject }: InspectRequest,
): Promise<CallerDetail> {
  const key = await storedKeyOf(env, config, subject);
  const [assignment, totals, { series = [], refused = [], lastRefusal = null }] = await Promise.all([
    readAssignment(env.DB, key),
    readTotals(env, { key }),
    countHitsInWindow(env, { key, series: true }) as Promise<
      { series?: number[]; refused?: number[] } & Partial<Pick<CallerDetail, "lastRefusal">>
    >,
  ]);
  const likely = [policy, lastRefusal?.policy, ...policiesOf(config, key)];
  const policies = [...new Set([assignment?.policy, ...likely])]
    .flatMap((name) => (name && Object.hasOwn(config.document.policies, name) ? name : []))
    .slice(0, MAX_INSPECTED_POLICIES);
  const budgets = await Promise.all(
    policies.map(async (name) => ({
      policy: name,
      decision: await peek(env, config, { ...subject, policy: name }, findGateCaller),
    })),
  );
  const detail = {
    key,
    assignment: assignment ?? null,
    totals,
    recent: { hits: series, refused },
    lastRefusal,
    budgets,
  };
  return { ...detail, seen: isKnown(detail) };
}
