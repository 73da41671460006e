// All that can be done to a key. Inputs and replies cross between releases as JSON: see pools/wire.ts for the rule.
import { charge, look, recharge, reset, settle } from "./charging.ts";
import { countHits, knowsHitId, readRecent } from "./counting.ts";
import type { Key } from "./key-state.ts";
import type { Charge } from "./receipts.ts";
import { takeRefusalReport } from "./refusals.ts";

/** These change nothing, so the state is not written after them. */
export const READS = {
  peek: look,
  plan: ({ state }: Key, _: null) => state.plan ?? null,
  recent: (key: Key, _: null) => readRecent(key),
  knownHitIds: (key: Key, members: string[]) => members.filter((member) => knowsHitId(key, member)),
};

const CHANGES = {
  hits: countHits,
  limit: charge,
  settle,
  reset,
  refused: takeRefusalReport,
  /** Not safe to repeat. */
  refund(key: Key, earlier: Charge): null {
    recharge(key, earlier, 0);
    return null;
  },
  assign({ state }: Key, { plan }: { plan: string | null }): null {
    state.plan = plan ?? undefined;
    return null;
  },
};

export const OPERATIONS = { ...READS, ...CHANGES };

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = Parameters<(typeof OPERATIONS)[Name]>[1];
export type ReplyOf<Name extends OperationName> = ReturnType<(typeof OPERATIONS)[Name]>;
export type KeyCall = { [Name in OperationName]: [operation: Name, input: InputOf<Name>] }[OperationName];
