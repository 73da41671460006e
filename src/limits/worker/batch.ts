import type { Config } from "../../config/cache.ts";
import { type Decision, stateless } from "../../core/decision.ts";
import { keyRouter } from "../../keys/keys.ts";
import { Problem } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import type { BatchDecision, LimitRequest } from "../schemas.ts";
import { keyCaller } from "./caller.ts";
import { checkCall, decide } from "./decide.ts";
import type { Question } from "./plans.ts";
import { requirePolicy } from "./policy.ts";

/** Says which entry of the batch a fault in the input is about. */
function atEntry(index: number, error: unknown): unknown {
  if (!(error instanceof Problem) || error.status !== 422) return error;
  const errors = (error.fields.errors as { field: string }[]).map((each) => ({
    ...each,
    field: `${index}.${each.field}`,
  }));
  return new Problem(422, error.code, `${index}.${error.message}`, { ...error.fields, errors });
}

/** The batch's other calls have been charged by now, so a call that could not be decided fails by itself. */
function undecided({ policy }: Question, error: unknown): BatchDecision {
  if (!(error instanceof Problem)) throw error;
  const refusal: Decision = stateless("blocked", policy.limits, null);
  return { ...refusal, reason: "error", error: { code: error.code, detail: error.message } };
}

/** Checks every call, and then decides each by itself, with one RPC for each pool. Calls on one key go in their order. */
export async function limitBatch(
  env: Env,
  config: Config,
  requests: LimitRequest[],
): Promise<{ decisions: BatchDecision[] }> {
  const batch = keyRouter.newBatch();
  const callers = await Promise.all(requests.map((request) => keyCaller(env, request)));
  const calls = callers.map((caller, index): Question => {
    const { policy, cost = 1, id } = requests[index] as LimitRequest;
    try {
      const call = { caller, policy: requirePolicy(config.document.policies, policy), cost, id, batch };
      checkCall(env, config, call);
      return call;
    } catch (error) {
      throw atEntry(index, error);
    }
  });
  const decided = calls.map((call) =>
    decide(env, config, call).then(
      ({ decision }) => decision,
      (error: unknown) => undecided(call, error),
    ),
  );
  return { decisions: await Promise.all(decided) };
}
