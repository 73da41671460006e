// The limit calls that HTTP and service bindings share. Their input is already valid.
import { type Config, currentConfig } from "../../config/cache.ts";
import type { Decision } from "../../core/decision.ts";
import { callKey } from "../../keys/keys.ts";
import type { Settled } from "../../keys/object/charging.ts";
import { invalid, Problem } from "../../platform/input/problem.ts";
import { retrying } from "../../platform/objects/stubs.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { edgeOf, forgetKey } from "../isolate/caches.ts";
import type {
  Assignment,
  AssignRequest,
  LimitRequest,
  PeekRequest,
  ResetRequest,
  SettleRequest,
  Subject,
} from "../schemas.ts";
import { writeAssignment } from "./assignments-store.ts";
import { type Caller, keyCaller } from "./caller.ts";
import { decide, foresee } from "./decide.ts";
import { findPolicy, requirePolicy, termsFor } from "./policy.ts";

/** Finds one of the gate's callers, and its rule's policy. It is handed in, because limits do not depend on the gate. */
export type FindGateCaller = (
  env: Env,
  config: Config,
  subject: { site: string; rule: string; identity: string },
) => Promise<{ caller: Caller; policy: string }>;

async function findCaller(
  env: Env,
  config: Config,
  { key, site, rule, identity, ...more }: Subject & { address?: string },
  findGateCaller: FindGateCaller,
): Promise<{ caller: Caller; policy?: string }> {
  if (key !== undefined && (site ?? rule ?? identity) === undefined)
    return { caller: await keyCaller(env, { key, ...more }) };
  if (key === undefined && site && rule && identity) return findGateCaller(env, config, { site, rule, identity });
  throw invalid("key", "give either key, or all of site, rule and identity");
}

export async function limit(env: Env, config: Config, request: LimitRequest): Promise<Decision> {
  const { cost = 1, id } = request;
  const policy = requirePolicy(config.document.policies, request.policy);
  return (await decide(env, config, { caller: await keyCaller(env, request), policy, cost, id })).decision;
}

export async function peek(
  env: Env,
  config: Config,
  request: PeekRequest,
  findGateCaller: FindGateCaller,
): Promise<Decision> {
  const found = await findCaller(env, config, request, findGateCaller);
  const policy = requirePolicy(config.document.policies, request.policy ?? found.policy);
  return foresee(env, config, { caller: found.caller, policy, cost: request.cost ?? 1 });
}

export async function settle(env: Env, request: SettleRequest): Promise<Settled> {
  const { key } = await keyCaller(env, request);
  const [config, { id, cost }] = [await currentConfig(env), request];
  const settled = await retrying(() => callKey(env, config, key, "settle", { id, cost }));
  if (!settled) throw new Problem(404, "unknown_id", "id: no allowed call on this key had it within the last hour.");
  forgetKey(env, key);
  return { cost: settled.cost, applied: settled.applied };
}

export async function reset(env: Env, request: ResetRequest, findGateCaller: FindGateCaller): Promise<{ reset: true }> {
  const config = await currentConfig(env);
  const { caller } = await findCaller(env, config, request, findGateCaller);
  let slots: string[] | undefined;
  if (request.policy !== undefined) {
    const { policies } = config.document;
    const asked = requirePolicy(policies, request.policy);
    const plan = asked.assignable ? await retrying(() => callKey(env, config, caller.key, "plan", null)) : null;
    const { limits } = termsFor(asked, plan === null ? undefined : findPolicy(policies, plan), caller);
    slots = [...asked.limits, ...limits].map(({ slot }) => slot);
  }
  // A repeat could wipe out calls that came after the first try, so the caller decides whether to retry.
  await callKey(env, config, caller.key, "reset", { slots });
  forgetKey(env, caller.key);
  return { reset: true };
}

export async function assign(env: Env, request: AssignRequest, findGateCaller: FindGateCaller): Promise<Assignment> {
  const config = await currentConfig(env);
  const { policy } = request;
  if (policy !== null) requirePolicy(config.document.policies, policy);
  const { key } = (await findCaller(env, config, request, findGateCaller)).caller;
  await writeAssignment(env.DB, { key, policy });
  await retrying(() => callKey(env, config, key, "assign", { plan: policy }));
  forgetKey(env, key);
  edgeOf(env).plans.delete(key);
  return { key, policy };
}
