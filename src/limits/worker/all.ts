// Charges several keys, or none. keys/object/attempts.ts explains how repeats of one id are kept safe.
import type { Config } from "../../config/cache.ts";
import { type Decision, tightest } from "../../core/decision.ts";
import type { Attempt } from "../../keys/object/attempts.ts";
import { digest, randomId } from "../../platform/crypto/digest.ts";
import { invalid } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import type { LimitAllRequest } from "../schemas.ts";
import { type Call, callOf } from "./call.ts";
import { keyCaller } from "./caller.ts";
import { checkCall, decide, knownRefusal } from "./decide.ts";
import { atEntry } from "./faults.ts";
import { type Sent, undo } from "./follow-ups.ts";

/** The id belongs to the whole request, so a fault in it names no entry. */
const atIndex = (index: number, error: unknown): unknown =>
  error instanceof Error && error.message.startsWith("id:") ? error : atEntry(`all.${index}.`, error);

async function callsOf(env: Env, config: Config, { all, id, keepFor }: LimitAllRequest): Promise<Call[]> {
  const calls: Call[] = [];
  for (const [index, entry] of all.entries()) {
    try {
      const caller = await keyCaller(env, entry);
      if (id !== undefined && calls.some((earlier) => earlier.caller.key === caller.key))
        throw invalid("key", "is in an earlier entry, and a key keeps one charge for each id: use one policy for it");
      const call: Call = { ...callOf(config.document.policies, caller, { ...entry, id, keepFor }), exact: true };
      await checkCall(env, config, call);
      calls.push(call);
    } catch (error) {
      throw atIndex(index, error);
    }
  }
  return calls;
}

/** The figures are those of the tightest entry whose limits were enforced, if there is one. */
function combine(decisions: Decision[]): Decision {
  const indexed = decisions.map((decision, index) => ({ ...decision, index }));
  const enforced = indexed.filter(({ limits, shadow }) => limits.length > 0 && !shadow);
  return {
    ...(indexed.find(({ reason }) => reason === "degraded") ?? tightest(enforced.length > 0 ? enforced : indexed)),
    delayMs: Math.max(...decisions.map(({ delayMs }) => delayMs)),
    ...(decisions.some(({ holdsPlace }) => holdsPlace) && { holdsPlace: true }),
  };
}

/** The first key's receipt names the attempt. So it goes last, and stays if a later one could not be undone. */
async function undoAll(calls: Sent[], attempt: Attempt, isRefused: boolean): Promise<void> {
  for (const sent of calls.toReversed()) {
    const isUndone = await undo(sent, { id: attempt.id, isRefused });
    if (!isUndone && sent.reply && sent.call.id) return;
  }
}

export async function limitAll(env: Env, config: Config, request: LimitAllRequest): Promise<Decision> {
  const calls = await callsOf(env, config, request);
  if (request.id === undefined) {
    for (const [index, call] of calls.entries()) {
      const refusal = knownRefusal(env, config, call);
      if (refusal) return { ...refusal, index };
    }
  }

  const keys = request.id && (await digest(JSON.stringify(calls.map(({ caller }) => caller.key)), 8));
  const ownId = randomId(8);
  let attempt: Attempt = { id: ownId, opening: true };
  const decisions: Decision[] = [];
  const charged: Sent[] = [];
  // Another request's attempt may have been allowed already, so only a key's refusal lets this one undo it.
  const undoCharges = async (isRefused: boolean): Promise<void> => {
    if (isRefused || attempt.id === ownId) await undoAll(charged, attempt, isRefused);
  };
  for (const [index, call] of calls.entries()) {
    const { decision, sent } = await decide(env, config, { ...call, partOf: { keys, attempt } }).catch(
      async (error) => {
        await undoCharges(false);
        throw atIndex(index, error);
      },
    );
    const reply = sent?.reply;
    if (sent && (decision.allowed || !reply)) charged.push(sent);
    if (!decision.allowed) {
      await undoCharges(reply !== undefined && attempt.joined === true);
      return { ...decision, index };
    }
    const id = (attempt.opening && reply?.repeatOf?.attempt) || attempt.id;
    attempt = { id, joined: reply?.repeatOf ? true : attempt.joined };
    decisions.push(decision);
  }
  return combine(decisions);
}
