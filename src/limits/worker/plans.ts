// A caller's plan is kept in their object. The edge guesses it, and the object corrects a wrong guess.
import type { Config } from "../../config/cache.ts";
import type { KeyBatch } from "../../keys/keys.ts";
import type { WrongPlan } from "../../keys/object/charging.ts";
import { CONFIG_MAX_AGE_MS } from "../../platform/bounds/config.ts";
import { unavailable } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { edgeOf } from "../isolate/caches.ts";
import type { Caller } from "./caller.ts";
import { findPolicy, type Policy, type Terms, termsFor } from "./policy.ts";

export interface Question {
  caller: Caller;
  policy: Policy;
  cost: number;
  id?: string;
  /** Never spend from a lease, whatever the policy says. A lease can lose a refund. */
  exact?: true;
  /** The batch that the call travels with. */
  batch?: KeyBatch;
}

export interface Guess {
  /** Null for no plan. Absent when plans do not apply. */
  plan?: string | null;
  terms: Terms;
  wrongSoFar: number;
}

/** A plan can change between a wrong guess and the next call, but not again and again. */
const WRONG_GUESSES = 3;

function guessOf(config: Config, { policy, caller }: Question, plan: Guess["plan"], wrongSoFar: number): Guess {
  return {
    plan,
    terms: termsFor(policy, plan ? findPolicy(config.document.policies, plan) : undefined, caller),
    wrongSoFar,
  };
}

export function firstGuess(env: Env, config: Config, question: Question): Guess {
  if (!question.policy.assignable) return guessOf(config, question, undefined, 0);
  const seen = edgeOf(env).plans.get(question.caller.key);
  // A plan can block its caller without the object being asked, so an old guess has to lapse by itself.
  return guessOf(config, question, seen && Date.now() - seen.seenMs < CONFIG_MAX_AGE_MS ? seen.plan : null, 0);
}

export function notePlan(env: Env, key: string, plan: string | null): void {
  if (plan === null) edgeOf(env).plans.delete(key);
  else edgeOf(env).plans.set(key, { plan, seenMs: Date.now() });
}

export function nextGuess(env: Env, config: Config, question: Question, wrong: Guess, { plan }: WrongPlan): Guess {
  if (wrong.wrongSoFar === WRONG_GUESSES)
    throw unavailable("plan_changing", "This key's plan keeps changing. Retry shortly.");
  notePlan(env, question.caller.key, plan);
  return guessOf(config, question, question.policy.assignable ? plan : undefined, wrong.wrongSoFar + 1);
}
