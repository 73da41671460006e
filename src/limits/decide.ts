// The one path that every decision takes, whether it came by HTTP, the gate, middleware or a service binding.
import type { Config } from "../config/cache.ts";
import { deliveryOf } from "../journal/delivery.ts";
import { CONFIG_MAX_AGE_MS, MAX_LIMITS_PER_KEY, MAX_LIVE_IDS, MAX_LOGS_PER_KEY } from "../platform/bounds.ts";
import { within } from "../platform/deadline.ts";
import type { Env } from "../platform/env.ts";
import { logFault } from "../platform/events.ts";
import { isOverloaded, keyObject, retrying } from "../platform/objects.ts";
import { invalid, Problem, unavailable } from "../platform/problem.ts";
import { SECOND_MS } from "../platform/time.ts";
import type { Failure } from "./breaker.ts";
import type { Caller } from "./caller.ts";
import { billFor, type Charged, type ChargeFault, type LimitCall, type WrongPlan } from "./charging.ts";
import { type Decision, inShadow, stateless } from "./decision.ts";
import { countDegraded } from "./degraded-store.ts";
import { edgeOf } from "./edge.ts";
import { findPolicy, type Policy, type Terms, termsFor } from "./policy.ts";

export interface Question {
  caller: Caller;
  policy: Policy;
  cost: number;
  id?: string;
}

export interface Ruling {
  decision: Decision;
  /** Gives back what the call spent. Present when it spent something. Call it once at most. */
  refund?: () => Promise<void>;
}

/** A plan can change between a wrong guess and the next call, but not again and again. */
const PLAN_GUESSES = 3;

const FAULTS: Record<ChargeFault, () => Problem> = {
  id_conflict: () =>
    new Problem(409, "id_conflict", "id: was used on this key with another policy or cost. Use a new id."),
  too_many_ids: () =>
    unavailable("too_many_ids", `This key holds ${MAX_LIVE_IDS} live ids. Retry later, or send no id.`),
  too_many_limits: () =>
    invalid(
      "policy",
      `a key can have ${MAX_LIMITS_PER_KEY} limits in use, ${MAX_LOGS_PER_KEY} of them sliding logs: reset it, or use another key`,
      "too_many_limits",
    ),
};

function guessPlan(env: Env, { caller, policy }: Question, nowMs: number): string | null | undefined {
  if (!policy.assignable) return undefined;
  const seen = edgeOf(env).plans.get(caller.key);
  // A plan can block its caller without the object being asked, so an old guess has to lapse by itself.
  return seen && nowMs - seen.seenMs < CONFIG_MAX_AGE_MS ? seen.plan : null;
}

function notePlan(env: Env, key: string, plan: string | null): void {
  if (plan === null) edgeOf(env).plans.delete(key);
  else edgeOf(env).plans.set(key, { plan, seenMs: Date.now() });
}

function termsOn(config: Config, question: Question, plan: string | null | undefined): Terms {
  return termsFor(question.policy, plan ? findPolicy(config.document.policies, plan) : undefined, question.caller);
}

const modeOf = ({ standing, policy }: Terms): LimitCall["mode"] =>
  standing === "exempt" ? "exempt" : policy.shadow ? "shadow" : undefined;

const firstLimit = ({ limits }: Terms): number => limits[0]?.limit ?? 0;

function blocked(terms: Terms): Decision {
  const decision = stateless("blocked", firstLimit(terms), null);
  return terms.policy.shadow ? inShadow(decision) : decision;
}

/** An overloaded object refuses whatever the policy says, or flooding a key would remove its limit. */
function degraded(env: Env, terms: Terms, failure: Failure): Decision {
  if (terms.standing === "exempt") return stateless("exempt", firstLimit(terms), 0);
  countDegraded(env, Date.now());
  const open = terms.policy.shadow || (failure === "unreachable" && terms.policy.onFailure === "open");
  return stateless("degraded", firstLimit(terms), open ? 0 : SECOND_MS);
}

/** Calls the key's object behind the breaker and the policy's timeout. */
async function guarded<Reply>(
  env: Env,
  key: string,
  { policy }: Terms,
  call: () => Promise<Reply>,
): Promise<Reply | Failure> {
  const { breaker } = edgeOf(env);
  const open = breaker.blocks(key, Date.now());
  if (open) return open;
  try {
    const reply = await within(policy.timeoutMs, call());
    breaker.succeeded(key);
    return reply;
  } catch (error) {
    const failure = isOverloaded(error) ? "overloaded" : "unreachable";
    breaker.failed(key, failure, Date.now());
    logFault("decision_degraded", error, { policy: policy.name, failure, onFailure: policy.onFailure });
    return failure;
  }
}

const isFailure = (reply: unknown): reply is Failure => reply === "overloaded" || reply === "unreachable";

/** Asks on the guessed plan's terms, and again if the object knows of another plan. */
async function onRightPlan<Answer extends object>(
  env: Env,
  config: Config,
  question: Question,
  ask: (terms: Terms, plan: string | null | undefined) => Promise<Answer | WrongPlan>,
): Promise<Answer> {
  let plan = guessPlan(env, question, Date.now());
  for (let guess = 0; guess < PLAN_GUESSES; guess++) {
    const answer = await ask(termsOn(config, question, plan), plan);
    if (!("plan" in answer)) return answer;
    plan = answer.plan;
    notePlan(env, question.caller.key, plan);
  }
  throw unavailable("plan_changing", "This key's plan keeps changing. Retry shortly.");
}

function refusalAtEdge(env: Env, config: Config, { caller, cost, id }: Question, terms: Terms): Decision | undefined {
  if (terms.standing === "blocked") return blocked(terms);
  if (id !== undefined || modeOf(terms)) return undefined;
  return edgeOf(env).refusals.refusal(caller.key, terms.limits, cost, config.revision, Date.now());
}

function refundOf(env: Env, key: string, terms: Terms, charged: Charged): Ruling["refund"] {
  if (charged.spent === 0) return undefined;
  return async () => {
    try {
      await within(terms.policy.timeoutMs, keyObject(env, key).refund(billFor(charged, terms.limits)));
    } catch (error) {
      logFault("refund_failed", error, { policy: terms.policy.name });
    }
    edgeOf(env).refusals.forget(key);
  };
}

const requestOf = ({ policy, cost }: Question): string =>
  JSON.stringify([
    cost,
    policy.name ||
      policy.limits.map((limit) => [limit.slot, limit.algorithm, limit.limit, limit.windowMs, limit.burst]),
  ]);

async function decideOn(
  env: Env,
  config: Config,
  question: Question,
  terms: Terms,
  plan: LimitCall["plan"],
): Promise<Ruling | WrongPlan> {
  const { refusals, leases } = edgeOf(env);
  const {
    caller: { key },
    cost,
    id,
  } = question;
  const { policy, limits } = terms;
  const [mode, askedMs] = [modeOf(terms), Date.now()];
  const leased = policy.consistency === "leased" && terms.standing === "limited" && !mode;
  if (leased && id !== undefined)
    throw invalid("id", `cannot be used with the leased policy "${policy.name}": leave it out`);

  const fromLease = leased && leases.spend(key, limits, cost, askedMs);
  if (fromLease) return { decision: fromLease, refund: async () => leases.refund(key, limits, cost) };
  const refusal = refusalAtEdge(env, config, question, terms);
  if (refusal) return { decision: refusal };

  const { ticket, refusals: edgeRefusals } = refusals.begin(key);
  const call: LimitCall = { limits, cost, mode, plan, edgeRefusals };
  if (policy.totals) call.delivery = deliveryOf(config.document);
  if (id !== undefined) call.id = { id, request: requestOf(question) };
  if (leased) call.block = leases.renew(key, limits, cost, askedMs);

  // A failed call may have been charged. Only one with an id can be sent again without being charged twice.
  const send = () => keyObject(env, key).limit(key, call) as Promise<Charged | WrongPlan | ChargeFault>;
  const reply = await guarded(env, key, terms, id === undefined ? send : () => retrying(send));
  if (isFailure(reply)) return { decision: degraded(env, terms, reply) };
  if (typeof reply === "string") throw FAULTS[reply]();
  if ("plan" in reply) return reply;

  if (plan) notePlan(env, key, plan);
  refusals.learn(key, ticket, limits, reply, config.revision, Date.now());
  const decision = call.block === undefined ? reply.decision : leases.renewed(key, limits, cost, reply, askedMs);
  return { decision, refund: refundOf(env, key, terms, reply.spent > cost ? { ...reply, spent: cost } : reply) };
}

/** Decides a call, and charges it if it is allowed. */
export const decide = (env: Env, config: Config, question: Question): Promise<Ruling> =>
  onRightPlan<Ruling>(env, config, question, (terms, plan) => decideOn(env, config, question, terms, plan));

/** Decides as `decide` would, and spends nothing. */
export function foresee(env: Env, config: Config, question: Question): Promise<Decision> {
  const {
    caller: { key },
    cost,
  } = question;
  return onRightPlan<Decision>(env, config, question, async (terms, plan) => {
    if (terms.standing === "blocked") return blocked(terms);
    const call = { limits: terms.limits, cost, mode: modeOf(terms), plan };
    const reply = await guarded(env, key, terms, () => retrying(async () => keyObject(env, key).peek(call)));
    return isFailure(reply) ? degraded(env, terms, reply) : reply;
  });
}

/** The refusal that this isolate can give without asking any object, if there is one. */
export function knownRefusal(env: Env, config: Config, question: Question): Decision | undefined {
  const terms = termsOn(config, question, guessPlan(env, question, Date.now()));
  const decision =
    terms.policy.consistency === "leased" && terms.standing === "limited"
      ? undefined
      : refusalAtEdge(env, config, question, terms);
  return decision?.allowed ? undefined : decision;
}
