// The one path that every decision takes, whether it came by HTTP, the gate, middleware or a service binding.
import type { Config } from "../../config/cache.ts";
import { type Decision, stateless } from "../../core/decision.ts";
import { callKey, keyRouter } from "../../keys/keys.ts";
import { type Charged, type ChargeFault, chargeOf, type LimitCall } from "../../keys/object/charging.ts";
import { MAX_LIVE_IDS } from "../../platform/bounds/hits.ts";
import { MAX_LIMITS_PER_KEY, MAX_LOGS_PER_KEY } from "../../platform/bounds/limits.ts";
import { invalid, Problem, unavailable } from "../../platform/input/problem.ts";
import { retrying } from "../../platform/objects/stubs.ts";
import { within } from "../../platform/runtime/deadline.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logFault } from "../../platform/runtime/log.ts";
import { edgeOf } from "../isolate/caches.ts";
import type { SendReports } from "../isolate/refusal-reports.ts";
import { Fallback, guarded } from "./guard.ts";
import { firstGuess, type Guess, nextGuess, notePlan, type Question } from "./plans.ts";
import type { Terms } from "./policy.ts";

export interface Ruling {
  decision: Decision;
  /** Gives back what the call spent, if anything. Call it once at most. */
  refund?: () => Promise<void>;
}

const FAULTS: Record<ChargeFault, () => Problem> = {
  id_conflict: () =>
    new Problem(409, "id_conflict", "id: was used on this key with another policy or cost. Use a new id."),
  too_many_ids: () =>
    unavailable("too_many_ids", `This key holds ${MAX_LIVE_IDS} live ids. Retry later, or send no id.`),
  too_many_limits: () => {
    const bound = `${MAX_LIMITS_PER_KEY} limits in use, ${MAX_LOGS_PER_KEY} of them sliding logs`;
    return invalid("policy", `a key can have ${bound}: reset it, or use another key`, "too_many_limits");
  },
};

const modeOf = ({ standing, policy }: Terms): LimitCall["mode"] =>
  standing !== "limited" ? standing : policy.shadow ? "shadow" : undefined;

const isLeased = ({ exact }: Question, { policy, standing }: Terms): boolean =>
  policy.consistency === "leased" && standing === "limited" && !policy.shadow && !exact;

const blocked = ({ policy, limits, standing }: Terms): Decision | undefined =>
  standing === "blocked" && !policy.shadow ? stateless("blocked", limits, null) : undefined;

const reportSender =
  (env: Env, config: Config): SendReports =>
  (reports) => {
    const batch = keyRouter.newBatch();
    return reports.map(([key, report]) => callKey(env, config, key, "refused", report, { batch }));
  };

/** The refusal that this isolate can give by itself, if any. It is counted, and the key's home is told later. */
function refuseAtEdge(env: Env, config: Config, question: Question, terms: Terms, nowMs: number): Decision | undefined {
  const { caller, cost, id } = question;
  const { refusals, reports } = edgeOf(env);
  if (reports.isOverdue(nowMs)) reports.reportNow(reportSender(env, config));
  const refusal =
    id !== undefined || modeOf(terms)
      ? blocked(terms)
      : refusals.refusal(caller.key, terms.limits, cost, config.revision, nowMs);
  if (refusal) {
    const { name, totals } = terms.policy;
    const counted = { atMs: nowMs, policy: name, reason: refusal.reason, counted: totals };
    reports.add(caller.key, counted, reportSender(env, config));
  }
  return refusal;
}

async function refundAtHome(
  env: Env,
  config: Config,
  key: string,
  { policy }: Terms,
  call: LimitCall,
  charged: Charged,
): Promise<void> {
  if (charged.spent === 0) return;
  try {
    await within(
      policy.timeoutMs,
      callKey(env, config, key, "refund", chargeOf({ ...charged, spent: call.cost }, call)),
    );
  } catch (error) {
    logFault("refund_failed", error, { policy: policy.name });
  }
  edgeOf(env).refusals.forget(key);
}

/** What a repeat of an id has to match. */
function requestOf({ policy, cost }: Question): string {
  const inline = () =>
    policy.limits.map((limit) => [limit.slot, limit.algorithm, limit.limit, limit.windowMs, limit.burst]);
  return JSON.stringify([cost, policy.name || inline()]);
}

function callFor(question: Question, { plan, terms }: Guess, block?: number): LimitCall {
  const { cost, id, batch } = question;
  return {
    limits: terms.limits,
    cost,
    mode: modeOf(terms),
    plan,
    id: id === undefined ? undefined : { id, request: requestOf(question) },
    block,
    policy: terms.policy.name,
    counted: terms.policy.totals,
    ordered: batch && true,
  };
}

/** Throws if the call cannot be made under the policy that applies to it. */
export function checkCall(
  env: Env,
  config: Config,
  question: Question,
  guess = firstGuess(env, config, question),
): void {
  if (question.id === undefined || !isLeased(question, guess.terms)) return;
  const { name } = guess.terms.policy;
  throw invalid("id", `cannot be used with the leased policy "${name}": leave it out`, "invalid_input", {
    policy: name,
  });
}

/** Decides a call, and charges it if it is allowed. */
export async function decide(
  env: Env,
  config: Config,
  question: Question,
  guess = firstGuess(env, config, question),
): Promise<Ruling> {
  const { refusals, leases } = edgeOf(env);
  const { caller, cost, id, batch } = question;
  const { key } = caller;
  const { terms } = guess;
  const askedMs = Date.now();
  checkCall(env, config, question, guess);

  const leased = isLeased(question, terms);
  const fromLease = leased && leases.spend(key, terms.limits, cost, askedMs);
  if (fromLease) return { decision: fromLease, refund: async () => leases.refund(key, terms.limits, cost) };
  const fromEdge = refuseAtEdge(env, config, question, terms, askedMs);
  if (fromEdge) return { decision: fromEdge };

  const ticket = refusals.begin();
  const block = leased ? leases.renew(key, terms.limits, cost, askedMs) : undefined;
  const call = callFor(question, guess, block);
  const send = () => callKey(env, config, key, "limit", call, { batch });
  // A failed call may have been charged. Only one with an id can be sent again without being charged twice.
  const reply = await guarded(env, config, question, terms, id === undefined ? send : () => retrying(send));
  if (reply instanceof Fallback) return { decision: reply.decision };
  if (typeof reply === "string") throw FAULTS[reply]();
  if ("plan" in reply) return decide(env, config, question, nextGuess(env, config, question, guess, reply));
  if (guess.plan) notePlan(env, key, guess.plan);
  refusals.learn(key, ticket, terms.limits, reply, config.revision, Date.now());
  const decision = block === undefined ? reply.decision : leases.renewed(key, terms.limits, cost, reply, askedMs);
  return { decision, refund: () => refundAtHome(env, config, key, terms, call, reply) };
}

/** Decides as `decide` would, and spends nothing. */
export async function foresee(
  env: Env,
  config: Config,
  question: Question,
  guess = firstGuess(env, config, question),
): Promise<Decision> {
  const refusal = blocked(guess.terms);
  if (refusal) return refusal;
  const send = () => callKey(env, config, question.caller.key, "peek", callFor(question, guess));
  const reply = await guarded(env, config, question, guess.terms, () => retrying(send));
  if (reply instanceof Fallback) return reply.decision;
  return "plan" in reply ? foresee(env, config, question, nextGuess(env, config, question, guess, reply)) : reply;
}

/** The refusal that this isolate can give without asking any object, if there is one. A lease may still hold tokens. */
export function knownRefusal(env: Env, config: Config, question: Question): Decision | undefined {
  const { terms } = firstGuess(env, config, question);
  return isLeased(question, terms) ? undefined : refuseAtEdge(env, config, question, terms, Date.now());
}
