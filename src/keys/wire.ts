// How the busiest call crosses to its object. RPC carries a string for much less than an object, which it
// has to clone, and to give a disposer.
import type { Charged, ChargeFault, LimitCall, WrongPlan } from "./object/charging.ts";

export type LimitReply = Charged | WrongPlan | ChargeFault;
export type PackedReply = string | Charged;

export const packCall = (call: LimitCall): string => JSON.stringify(call);

/** Most calls under one policy are the same text, whatever their key. */
let last: { packed: string; call: LimitCall } | undefined;

export function unpackCall(packed: string): LimitCall {
  if (last?.packed !== packed) last = { packed, call: JSON.parse(packed) };
  return last.call;
}

/** Limit states hold BigInts, which JSON cannot, so the rare reply that has them goes as it is. */
export const packReply = (reply: LimitReply): PackedReply =>
  typeof reply === "object" && "slots" in reply ? reply : JSON.stringify(reply);
export const unpackReply = (packed: PackedReply): LimitReply =>
  typeof packed === "string" ? JSON.parse(packed) : packed;
