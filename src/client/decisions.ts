// Asks for limit decisions, and makes degraded ones when there is no answer.
import { type Decision, stateless } from "../core/decision.ts";
import type { BatchDecision, LimitRequest } from "../limits/schemas.ts";
import { SECOND_MS } from "../platform/time.ts";
import { isOutage } from "./error.ts";
import { type IdChooser, objectionIn, policiesOf, type WithId, withId } from "./ids.ts";
import type { Settings } from "./options.ts";
import { type Call, send } from "./transport.ts";

/** A refusal arrives inside a problem, and these members are the problem's own. */
const PROBLEM_MEMBERS = ["type", "title", "status", "code", "detail", "violated-policies"];

export async function ask(settings: Settings, call: Omit<Call, "answer">): Promise<Decision> {
  const reply = await send<Decision>(settings, { ...call, answer: "allowed" });
  for (const name of PROBLEM_MEMBERS) Reflect.deleteProperty(reply, name);
  return reply;
}

/** The decision that stands in during an outage. Any other error is thrown on. */
export function degraded(settings: Settings, error: unknown): Decision {
  if (!isOutage(error)) throw error;
  settings.onError(error);
  return stateless("degraded", [], settings.onFailure === "open" ? 0 : SECOND_MS);
}

/**
 * Sends a batch, with generated ids where `chooser` wants them. The server checks a batch whole before it charges any
 * call, so after an objection it can be sent again.
 */
export async function askBatch(
  settings: Settings,
  chooser: IdChooser,
  calls: LimitRequest[],
  { ids, signal }: { ids: boolean; signal?: AbortSignal | undefined },
): Promise<WithId<BatchDecision>[]> {
  const entries = calls.map((call) => ({
    call,
    hasId: call.id === undefined && chooser.wantsId(call, ids),
    isFixed: call.id !== undefined || call.keepFor !== undefined,
  }));
  for (;;) {
    const generated = entries.map(({ hasId }) => (hasId ? crypto.randomUUID() : undefined));
    const body = calls.map((call, index) => ({ ...call, id: call.id ?? generated[index] }));
    const repeatable = body.every(({ id }) => id !== undefined);
    try {
      const call = { path: "/limit/batch", body, answer: "decisions", repeatable, signal };
      const { decisions } = await send<{ decisions: BatchDecision[] }>(settings, call);
      return decisions.map((decision, index) => withId(decision, generated[index]));
    } catch (error) {
      const objection = objectionIn(error);
      const faulty = objection && entries[objection.index];
      if (!faulty || faulty.isFixed) throw error;
      const [hadId, policies] = [faulty.hasId, policiesOf(faulty.call)];
      chooser.learn(faulty.call, hadId, objection);
      // The server names one call at a time, and others under the same policy are likely to be next.
      for (const entry of entries) if (!entry.isFixed && policiesOf(entry.call) === policies) entry.hasId = !hadId;
      faulty.isFixed = true;
    }
  }
}

/** Whether a call of a batch failed only for an id that its caller had no say in. Nothing was charged for it. */
export const failedForId = ({ id }: LimitRequest, { error }: BatchDecision): boolean =>
  id === undefined && error !== undefined && objectionIn({ code: error.code, message: error.detail }) !== undefined;
