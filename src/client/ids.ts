// Gives limit calls their ids. A concurrency limit needs one, a leased policy takes none, and only the server knows which.
import type { Decision } from "../core/decision.ts";
import type { LimitAllRequest, LimitRequest } from "../limits/schemas.ts";

export type LimitCall = LimitRequest | LimitAllRequest;

/** A decision, with the `id` to settle or release it by, if one was generated and the call was allowed. */
export type WithId<Answer = Decision> = Answer & { id?: string };

/** What the server has against a call's id, or against its absence. */
export interface Objection {
  /** The policy that it is about, which may be the key's plan. */
  policy?: unknown;
  /** The call's place in its batch. */
  index: number;
}

/** Reads an error of the client, or of a service binding. */
export function objectionIn(error: unknown): Objection | undefined {
  const { code, message, problem, fields } = Object(error);
  const details = problem ?? fields;
  // A Worker whose compatibility date is before 2026-04-21 receives only the text of a binding's error.
  const field = details?.errors?.[0]?.field ?? /^(?:Problem: )?(\S+): /.exec(message)?.[1];
  const named = /^(?:(\d+)\.|all\.\d+\.)?id$/.exec(field);
  if (!named && code !== "too_many_ids") return undefined;
  return { policy: details?.policy, index: Number(named?.[1] ?? 0) };
}

/** Names a call's policies, so that what was learned of them can be looked up. */
export const policiesOf = (call: LimitCall): string =>
  JSON.stringify(("all" in call ? call.all : [call]).map(({ policy = "default" }) => policy));

/** The id is not enumerable, so that a decision which is passed on to a visitor, or compared, is the server's alone. */
export const withId = <Answer extends { allowed: boolean }>(answer: Answer, id: string | undefined): WithId<Answer> =>
  id !== undefined && answer.allowed ? Object.defineProperty({ ...answer }, "id", { value: id }) : answer;

/** Inline limits can differ on every call, so what is remembered needs a bound. */
const REMEMBERED_POLICIES = 1000;

/** Chooses whether calls get a generated id, and learns from the server's objections. */
export class IdChooser {
  readonly #learned = new Map<string, boolean>();

  wantsId(call: LimitCall, prefersId: boolean): boolean {
    const learned = this.#learned.size > 0 ? this.#learned.get(policiesOf(call)) : undefined;
    return call.keepFor !== undefined || (learned ?? prefersId);
  }

  /** A spare id does no harm. But one key's leased plan is no reason to drop the ids of the policy's other keys. */
  learn(call: LimitCall, hadId: boolean, { policy }: Objection): void {
    if (hadId && policiesOf(call) !== JSON.stringify([policy])) return;
    if (this.#learned.size >= REMEMBERED_POLICIES) this.#learned.clear();
    this.#learned.set(policiesOf(call), !hadId);
  }

  /** Sends a call with a generated id or without, and the other way if the server objects. Its own id is never changed. */
  async send(ask: (call: LimitCall) => Promise<Decision>, call: LimitCall, prefersId: boolean): Promise<WithId> {
    if (call.id !== undefined) return ask(call);
    async function askWith(hasId: boolean): Promise<WithId> {
      const id = hasId ? crypto.randomUUID() : undefined;
      return withId(await ask(hasId ? { ...call, id } : call), id);
    }
    const hasId = this.wantsId(call, prefersId);
    try {
      return await askWith(hasId);
    } catch (error) {
      // The id was not the caller's idea, so it must not fail their call, or let a busy key fail open.
      const objection = objectionIn(error);
      if (!objection || call.keepFor !== undefined) throw error;
      this.learn(call, hasId, objection);
      return askWith(!hasId);
    }
  }
}
