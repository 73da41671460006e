// Asks for limit decisions, and makes a degraded one when there is no answer.
import { type Decision, stateless } from "../core/decision.ts";
import type { LimitRequest } from "../limits/schemas.ts";
import type { FieldError } from "../platform/input/validate.ts";
import { SECOND_MS } from "../platform/time.ts";
import { isOutage, TallygateError } from "./error.ts";
import type { Settings } from "./options.ts";
import { type Call, send } from "./transport.ts";

/** A refusal arrives inside a problem, whose other fields are left behind. */
export async function ask(settings: Settings, call: Omit<Call, "answer">): Promise<Decision> {
  const reply = await send<Decision>(settings, { ...call, answer: "allowed" });
  const { allowed, reason, limit, remaining, resetMs, retryAfterMs, delayMs, limits } = reply;
  return { allowed, reason, limit, remaining, resetMs, retryAfterMs, delayMs, limits };
}

export function orDegraded(settings: Settings, asking: Promise<Decision>): Promise<Decision> {
  return asking.catch((error: unknown) => {
    if (!isOutage(error)) throw error;
    settings.onError(error);
    return stateless("degraded", [], settings.onFailure === "open" ? 0 : SECOND_MS);
  });
}

const refusesIds = ({ status, problem }: TallygateError): boolean =>
  status === 422 && (problem.errors as FieldError[] | undefined)?.[0]?.field === "id";

/** Returns the function that charges a call. It adds an id where that is wanted and the policy takes one. */
export function charger(settings: Settings) {
  const leasedPolicies = new Set<LimitRequest["policy"]>();
  return async function charge(request: LimitRequest, ids: boolean, signal?: AbortSignal): Promise<Decision> {
    const { policy = "default" } = request;
    const askWith = (id: string | undefined) =>
      ask(settings, { path: "/limit", body: { ...request, id }, repeatable: id !== undefined, signal });
    if (!ids || request.id !== undefined || leasedPolicies.has(policy)) return askWith(request.id);
    try {
      return await askWith(crypto.randomUUID());
    } catch (error) {
      if (!(error instanceof TallygateError)) throw error;
      // The id was not the caller's idea, so it must not fail their call, or let a busy key fail open.
      if (!refusesIds(error) && error.code !== "too_many_ids") throw error;
      // Another name is that of this key's own plan, and says nothing of the policy's other keys.
      if (error.problem.policy === policy) leasedPolicies.add(policy);
      return askWith(undefined);
    }
  };
}
