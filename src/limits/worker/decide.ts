// The one path that every decision takes, whether it came by HTTP, the gate, middleware or a service binding.
import type { Config } from "../../config/cache.ts";
import { type Decision, stateless } from "../../core/decision.ts";
import { deliveryOf } from "../../journal/delivery.ts";
import { billFor, type Charged, type ChargeFault, type LimitCall } from "../../keys/object/charging.ts";
import { packCall, unpackReply } from "../../keys/wire.ts";
import { MAX_LIVE_IDS } from "../../platform/bounds/hits.ts";
import { MAX_LIMITS_PER_KEY, MAX_LOGS_PER_KEY } from "../../platform/bounds/limits.ts";
import { invalid, Problem, unavailable } from "../../platform/input/problem.ts";
import { keyObject, retrying } from "../../platform/objects/stubs.ts";
import { within } from "../../platform/runtime/deadline.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logFault } from "../../platform/runtime/log.ts";
import { edgeOf } from "../isolate/caches.ts";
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

const isLeased = ({ policy, standing }: Terms): boolean =>
  policy.consistency === "leased" && standing === "limited" && !policy.shadow;

const blocked = ({ policy, limits, standing }: Terms): Decision | undefined =>
  standing === "blocked" && !policy.shadow ? stateless("blocked", limits, null) : undefined;

function decideAtEdge(
  env: Env,
  config: Config,
  { caller, cost, id }: Question,
  terms: Terms,
  nowMs: number,
): Decision | undefined {
  if (id !== undefined || modeOf(terms)) return blocked(terms);
  return edgeOf(env).refusals.refusal(caller.key, terms.limits, cost, config.revision, nowMs);
}

async function refundAtObject(
  env: Env,
  { caller, cost }: Question,
  { policy, limits }: Terms,
  charged: Charged,
): Promise<void> {
  if (charged.spent === 0) return;
  try {
    await within(policy.timeoutMs, keyObject(env, caller.key).refund(billFor({ ...charged, spent: cost }, limits)));
  } catch (error) {
    logFault("refund_failed", error, { policy: policy.name });
  }
  edgeOf(env).refusals.forget(caller.key);
}

/** What a repeat of an id has to match. */
function requestOf({ policy, cost }: Question): string {
  const inline = () =>
    policy.limits.map((limit) => [limit.slot, limit.algorithm, limit.limit, limit.windowMs, limit.burst]);
  return JSON.stringify([cost, policy.name || inline()]);
}

function callFor(
  config: Config,
  question: Question,
  { plan, terms }: Guess,
  edgeRefusals: number,
  block?: number,
): LimitCall {
  const { cost, id } = question;
  return {
    limits: terms.limits,
    cost,
    mode: modeOf(terms),
    plan,
    id: id === undefined ? undefined : { id, request: requestOf(question) },
    block,
    edgeRefusals,
    delivery: terms.policy.totals ? deliveryOf(config.document) : undefined,
  };
}

/** Decides a call, and charges it if it is allowed. */
export async function decide(
  env: Env,
  config: Config,
  question: Question,
  guess = firstGuess(env, config, question),
): Promise<Ruling> {
  const { refusals, leases, merger } = edgeOf(env);
  const { caller, cost, id } = question;
  const { key } = caller;
  const { terms } = guess;
  const askedMs = Date.now();

  const leased = isLeased(terms);
  if (leased && id !== undefined) {
    const { name } = terms.policy;
    throw invalid("id", `cannot be used with the leased policy "${name}": leave it out`, "invalid_input", {
      policy: name,
    });
  }
  const fromLease = leased && leases.spend(key, terms.limits, cost, askedMs);
  if (fromLease) return { decision: fromLease, refund: async () => leases.refund(key, terms.limits, cost) };
  const fromEdge = decideAtEdge(env, config, question, terms, askedMs);
  if (fromEdge) return { decision: fromEdge };

  const { ticket, refusals: edgeRefusals } = refusals.begin(key);
  const block = leased ? leases.renew(key, terms.limits, cost, askedMs) : undefined;
  const call = packCall(callFor(config, question, guess, edgeRefusals, block));
  const send = () => merger.send(env, key, call, Date.now());
  // A failed call may have been charged. Only one with an id can be sent again without being charged twice.
  const packed = await guarded(env, key, terms, askedMs, id === undefined ? send : () => retrying(send));
  merger.ended(key);
  if (packed instanceof Fallback) return { decision: packed.decision };

  const reply = unpackReply(packed);
  if (typeof reply === "string") throw FAULTS[reply]();
  if ("plan" in reply) return decide(env, config, question, nextGuess(env, config, question, guess, reply));
  if (guess.plan) notePlan(env, key, guess.plan);
  refusals.learn(key, ticket, terms.limits, reply, config.revision, Date.now());
  const decision = block === undefined ? reply.decision : leases.renewed(key, terms.limits, cost, reply, askedMs);
  return { decision, refund: () => refundAtObject(env, question, terms, reply) };
}

/** Decides as `decide` would, and spends nothing. */
export async function foresee(
  env: Env,
  config: Config,
  question: Question,
  guess = firstGuess(env, config, question),
): Promise<Decision> {
  const { key } = question.caller;
  const { plan, terms } = guess;
  const refusal = blocked(terms);
  if (refusal) return refusal;
  const call = { limits: terms.limits, cost: question.cost, mode: modeOf(terms), plan };
  const reply = await guarded(env, key, terms, Date.now(), () => retrying(async () => keyObject(env, key).peek(call)));
  if (reply instanceof Fallback) return reply.decision;
  return "plan" in reply ? foresee(env, config, question, nextGuess(env, config, question, guess, reply)) : reply;
}

/** The refusal that this isolate can give without asking any object, if there is one. A lease may still hold tokens. */
export function knownRefusal(env: Env, config: Config, question: Question): Decision | undefined {
  const { terms } = firstGuess(env, config, question);
  const decision = isLeased(terms) ? undefined : decideAtEdge(env, config, question, terms, Date.now());
  return decision?.allowed ? undefined : decision;
}
