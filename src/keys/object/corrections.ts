// What a key's home does to earlier charges: settle, release, refund and reset.
import * as charges from "../../core/charge.ts";
import { amountsOf, type Cost, settledCost } from "../../core/cost.ts";
import { SparseRing } from "../../core/counters/sparse-ring.ts";
import { isBalance, isConcurrency } from "../../core/limit.ts";
import { resetSlots } from "../../core/slots.ts";
import { secondOf } from "../../platform/time.ts";
import { mayUndo } from "./attempts.ts";
import { type Key, type KeyState, setSlots } from "./key-state.ts";
import { deleteReceipt, findReceipt, type KeyCharge, replaceReceipt } from "./receipts.ts";

const resetSince =
  ({ slotResets }: KeyState, { resets }: KeyCharge): charges.WasReset =>
  (limit) =>
    !isBalance(limit) && (slotResets.get(limit.slot) ?? 0) > resets;

/** Corrects the limits, and the usage of the day on which the charge was made. Returns the cost that stands. */
function changeCost({ state, usage, nowMs }: Key, charge: KeyCharge, actual: Cost): Cost {
  const { atMs, limits, counted } = charge;
  const cost = settledCost(charge.cost, actual, limits);
  setSlots(state, charges.settle(state.slots, charge, actual, nowMs, resetSince(state, charge)));
  if (!counted) return cost;
  for (const [unit, amount] of amountsOf(charge.cost, limits)) usage.addUsed(atMs, unit, -amount);
  for (const [unit, amount] of amountsOf(cost, limits)) usage.addUsed(atMs, unit, amount);
  return cost;
}

/** Says whether the call still held a place. */
function freePlace({ state, nowMs }: Key, charge: KeyCharge): boolean {
  const before = charges.placesHeld(state.slots, charge, nowMs);
  setSlots(state, charges.release(state.slots, charge, nowMs, resetSince(state, charge)));
  return charges.placesHeld(state.slots, charge, nowMs) < before;
}

export interface Settled {
  /** The cost that stands. */
  cost: Cost;
  /** False when the id had been settled before, and nothing changed. */
  applied: boolean;
}

export function settle(key: Key, { id, cost: actual }: { id: string; cost: Cost }): Settled | null {
  const receipt = findReceipt(key, id);
  if (!receipt) return null;
  if (receipt.settledCost !== undefined) return { cost: receipt.settledCost, applied: false };
  const cost = changeCost(key, receipt.charge, actual);
  replaceReceipt(key, id, { ...receipt, settledCost: cost });
  return { cost, applied: true };
}

export function release(key: Key, { id }: { id: string }): boolean {
  const receipt = findReceipt(key, id);
  if (!receipt || receipt.released || !receipt.charge.limits.some(isConcurrency)) return false;
  replaceReceipt(key, id, { ...receipt, released: true });
  return freePlace(key, receipt.charge);
}

/** Gives back the cost of a call that had no id, and so holds no place. It is not safe to repeat. */
export function refund(key: Key, charge: KeyCharge): null {
  changeCost(key, charge, 0);
  return null;
}

/** Names a charge by its id or, if it had none, describes it. Only the first form is safe to repeat. */
export type Undo = ({ id: string; attempt?: { id: string; isRefused: boolean } } | { charge: KeyCharge }) & {
  /** Also takes the call out of the key's hits and, if its policy keeps totals, out of those. */
  uncount?: { totals: boolean };
};

/** The charge that an id names, if it can be undone. Its place and its receipt are gone afterwards. */
function withdraw(key: Key, { id, attempt }: Extract<Undo, { id: string }>): KeyCharge | undefined {
  const receipt = findReceipt(key, id);
  if (!receipt || receipt.settledCost !== undefined) return undefined;
  if (attempt && !mayUndo(receipt, attempt.id, attempt.isRefused)) return undefined;
  if (!receipt.released) freePlace(key, receipt.charge);
  deleteReceipt(key, id, receipt);
  return receipt.charge;
}

/** Takes back all that was charged for a call which did not go ahead. */
export function undo(key: Key, call: Undo): null {
  const charge = "charge" in call ? call.charge : withdraw(key, call);
  if (!charge) return null;
  changeCost(key, charge, 0);
  const second = secondOf(charge.atMs);
  if (call.uncount && key.state.ring.seconds.includes(second)) new SparseRing(key.state.ring).hit(second, -1);
  if (call.uncount?.totals) {
    const day = key.usage.on(charge.atMs);
    day.hits--;
    day.allowed--;
  }
  return null;
}

/** Starts these limits afresh, or all of them. */
export function reset({ state }: Key, { slots }: { slots?: string[] }): null {
  state.resets = (state.resets ?? 0) + 1;
  setSlots(state, resetSlots(state.slots, slots));
  return null;
}
