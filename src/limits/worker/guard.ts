// What happens when a key's home is slow or away.
import type { Config } from "../../config/cache.ts";
import { type Decision, stateless } from "../../core/decision.ts";
import { keyRouter } from "../../keys/keys.ts";
import { BATCH_EXTRA_MS } from "../../platform/bounds/limits.ts";
import { isOverloaded } from "../../platform/objects/stubs.ts";
import { within } from "../../platform/runtime/deadline.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logFault } from "../../platform/runtime/log.ts";
import { SECOND_MS } from "../../platform/time.ts";
import { EntryFault } from "../../pools/worker/router.ts";
import type { Failure } from "../isolate/breaker.ts";
import { edgeOf } from "../isolate/caches.ts";
import { countDegraded } from "./degraded-store.ts";
import type { Question } from "./plans.ts";
import type { Terms } from "./policy.ts";

/** The decision that stands in for the object's reply. */
export class Fallback {
  constructor(readonly decision: Decision) {}
}

/** An overloaded object refuses whatever the policy says, or flooding a key would remove its limit. */
function fallBack(env: Env, { policy, limits, standing }: Terms, failure: Failure): Fallback {
  if (standing === "exempt") return new Fallback(stateless("exempt", limits, 0));
  countDegraded(env, Date.now());
  const open = policy.shadow || (failure === "unreachable" && policy.onFailure === "open");
  return new Fallback(stateless("degraded", limits, open ? 0 : SECOND_MS));
}

/** Calls the key's home behind the breaker and the policy's timeout. */
export async function guarded<Reply>(
  env: Env,
  config: Config,
  { caller, batch }: Question,
  terms: Terms,
  call: () => Promise<Reply>,
): Promise<Reply | Fallback> {
  const { breaker } = edgeOf(env);
  const home = (): string => keyRouter.homeOf(env, config, caller.key);
  const open = !breaker.allClosed && breaker.blocks(home(), Date.now());
  if (open) return fallBack(env, terms, open);
  try {
    const reply = await within(terms.policy.timeoutMs + (batch ? BATCH_EXTRA_MS : 0), call());
    if (!breaker.allClosed) breaker.succeeded(home());
    return reply;
  } catch (error) {
    const failure = isOverloaded(error) ? "overloaded" : "unreachable";
    // A fault of one key must not shut the other keys out of its pool.
    if (!(error instanceof EntryFault)) breaker.failed(home(), failure, Date.now());
    logFault("decision_degraded", error, { policy: terms.policy.name, failure, onFailure: terms.policy.onFailure });
    return fallBack(env, terms, failure);
  }
}
