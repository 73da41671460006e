// A call as the Worker holds it, and as it is sent to the key's home.
import { amountsOf, type Cost } from "../../core/cost.ts";
import { isConcurrency, type Limit } from "../../core/limit.ts";
import type { KeyBatch } from "../../keys/keys.ts";
import type { Attempt } from "../../keys/object/attempts.ts";
import type { CallId, LimitCall } from "../../keys/object/charging.ts";
import { randomId } from "../../platform/crypto/digest.ts";
import { durationMs } from "../../platform/input/duration.ts";
import { invalid, type Problem } from "../../platform/input/problem.ts";
import type { LimitRequest } from "../schemas.ts";
import { type AppliedPolicy, type Caller, type Policies, type Policy, requirePolicy } from "./policy.ts";

export interface Call {
  caller: Caller;
  /** The policy that was asked for. The caller's plan may replace it. */
  policy: Policy;
  cost: Cost;
  id?: string;
  keepMs?: number;
  /** Make up an id if the call has none and its limits need one. */
  makeId?: true;
  /** Never spend from a lease, whatever the policy says. A lease can lose a refund. */
  exact?: true;
  /** The batch that the call travels with. */
  batch?: KeyBatch;
  /** Set for an entry of an `all`. With an id, `keys` is a digest of all its keys, which a repeat has to match. */
  partOf?: { keys?: string; attempt?: Attempt };
}

export const callOf = (policies: Policies, caller: Caller, { policy, cost = 1, id, keepFor }: LimitRequest): Call => ({
  caller,
  policy: requirePolicy(policies, policy),
  cost,
  id,
  keepMs: keepFor === undefined ? undefined : durationMs(keepFor),
});

export const modeOf = ({ listing, policy }: AppliedPolicy): LimitCall["mode"] =>
  listing ?? (policy.shadow ? "shadow" : undefined);

/** A lease holds only requests, so it cannot pay a cost in other units. */
export const isLeased = (call: Call, applied: AppliedPolicy): call is Call & { cost: number } =>
  applied.policy.consistency === "leased" && !modeOf(applied) && !call.exact && typeof call.cost === "number";

export const takesPlace = ({ limits, listing }: AppliedPolicy): boolean => !listing && limits.some(isConcurrency);

/** Why the call cannot be made under a policy: it has an id that a lease cannot keep, or lacks one that a place needs. */
export function idFault(call: Call, applied: AppliedPolicy): Problem | undefined {
  const { name: policy } = applied.policy;
  if (call.id === undefined) {
    if (call.makeId || !takesPlace(applied)) return undefined;
    return invalid("id", "is required by a concurrency limit, which releases the call by it", "id_required", {
      policy,
    });
  }
  if (!isLeased(call, applied)) return undefined;
  return invalid("id", `cannot be used with the leased policy "${policy}": leave it out`, "invalid_input", { policy });
}

/** A field that release 0.1 did not have is added only when it is set, so that repeats match its receipts. */
function describeLimit({ slot, algorithm, limit, windowMs, burst, unit, timeZone }: Limit): unknown[] {
  return [slot, algorithm, limit, windowMs, burst, ...((unit ?? timeZone) ? [unit, timeZone] : [])];
}

/** What a repeat of an id has to match. */
function requestOf({ policy, cost, partOf }: Call): string {
  const amounts = typeof cost === "number" ? cost : amountsOf(cost, []).sort();
  return JSON.stringify([amounts, policy.name || policy.limits.map(describeLimit)]) + (partOf?.keys ?? "");
}

function idOf(call: Call, applied: AppliedPolicy): CallId | undefined {
  const { id, keepMs, partOf } = call;
  if (id !== undefined) return { id, request: requestOf(call), keepMs, attempt: partOf?.attempt };
  // Nobody else knows this id, so it is kept only for as long as its place.
  return call.makeId && takesPlace(applied) ? { id: randomId(12), request: "", keepMs: 0 } : undefined;
}

export function toLimitCall(call: Call, applied: AppliedPolicy, plan: LimitCall["plan"], block?: number): LimitCall {
  return {
    limits: applied.limits,
    penalties: applied.penalties,
    cost: call.cost,
    mode: modeOf(applied),
    plan,
    id: idOf(call, applied),
    block,
    policy: applied.policy.name,
    counted: applied.policy.totals,
    ordered: call.batch && true,
  };
}
