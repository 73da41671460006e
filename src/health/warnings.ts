// What is valid in a change of configuration, but may not be what its author meant.
import type { ConfigDocument } from "../config/schema.ts";
import { resolveLimits } from "../core/limit.ts";
import { SUSPECT_RATE_FACTOR } from "../platform/bounds/operations.ts";
import { listPlansInUse, readCallersOfPlan } from "./plans-store.ts";
import type { HealthProblem as Warning } from "./schemas.ts";
import { counted, listed, quoted } from "./wording.ts";

/** Limits of one name share their state, which only makes sense if they count over the same time in the same way. */
function* sharedNames({ policies }: ConfigDocument): Generator<Warning> {
  const named = Object.entries(policies)
    .filter(([, { shadow }]) => !shadow)
    .flatMap(([policy, { limits, overrides }]) =>
      [{ limits }, ...Object.values(overrides)]
        .flatMap((set) => resolveLimits(set.limits.filter(({ name }) => name !== undefined)))
        .map(({ name, algorithm, windowMs }) => ({ policy, name, kind: `${algorithm} ${windowMs}` })),
    );
  for (const [name, limits] of Map.groupBy(named, (limit) => limit.name)) {
    if (new Set(limits.map(({ kind }) => kind)).size === 1) continue;
    const owners = listed([...new Set(limits.map(({ policy }) => quoted(policy)))]);
    const detail = `The limits named "${name}" in ${owners} share their state, but differ in window or algorithm. A call under one can clear what another has used. Give them one window, or names of their own.`;
    yield { code: "shared_name_windows", detail };
  }
}

function* queryCredentials({ sites }: ConfigDocument): Generator<Warning> {
  for (const { host, rules } of sites) {
    if (!rules.some(({ key }) => key.some((identity) => /(^|\+)query:/.test(identity)))) continue;
    const detail = `A rule of ${host} reads its caller from the query. Cloudflare can store a request's URL with a logged fault: see "Logs" in docs/operations.md.`;
    yield { code: "credential_in_query", detail };
  }
}

const DOCUMENT_WARNINGS = [sharedNames, queryCredentials];

const warningsOf = (document: ConfigDocument): Warning[] => DOCUMENT_WARNINGS.flatMap((find) => [...find(document)]);

function* moneyChanges({ payouts: before }: ConfigDocument, { payouts: after }: ConfigDocument): Generator<Warning> {
  const [from, to] = [before.microsPerView, after.microsPerView];
  if (from && to && Math.max(from / to, to / from) >= SUSPECT_RATE_FACTOR) {
    const detail = `payouts.microsPerView goes from ${from} to ${to}, which pays ${to / 1000} ${after.currency} for 1,000 views.`;
    yield { code: "rate_jump", detail };
  }
  if (from !== undefined && before.currency !== after.currency) {
    const detail = `payouts.currency goes from ${before.currency} to ${after.currency}. Neither the rates nor what was already earned are converted.`;
    yield { code: "currency_changed", detail };
  }
}

async function removedPlans(db: D1Database, before: ConfigDocument, after: ConfigDocument): Promise<Warning[]> {
  const isRemoved = (plan: string) => Object.hasOwn(before.policies, plan) && !Object.hasOwn(after.policies, plan);
  const warnings = (await listPlansInUse(db)).filter(isRemoved).map(async (plan) => {
    const { count, keys } = await readCallersOfPlan(db, plan);
    const detail = `"${plan}" is the plan of ${counted(count, "caller")}: ${listed(keys, count)}. Without it they get the policy that each call names. Reassign them first.`;
    return { code: "plan_in_use", detail };
  });
  return Promise.all(warnings);
}

/** The warnings that a change brings. Those that the stored document already earns are left out. */
export async function findWarnings(db: D1Database, before: ConfigDocument, after: ConfigDocument): Promise<Warning[]> {
  const known = new Set(warningsOf(before).map(({ detail }) => detail));
  return [
    ...(await removedPlans(db, before, after)),
    ...warningsOf(after).filter(({ detail }) => !known.has(detail)),
    ...moneyChanges(before, after),
  ];
}
