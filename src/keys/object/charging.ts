// What a key's object does for each limit call. The state is changed in place, and the object saves it.

import { type Decision, inShadow, stateless } from "../../core/decision.ts";
import type { Limit } from "../../core/limit.ts";
import { amend, isLog, peek, type Slots, take } from "../../core/slots.ts";
import type { Delivery } from "../../journal/delivery.ts";
import { MAX_LIMITS_PER_KEY, MAX_LOGS_PER_KEY } from "../../platform/bounds/limits.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { secondOf } from "../../platform/time.ts";
import type { KeyState } from "./key-state.ts";
import { type Bill, Receipts } from "./receipts.ts";
import { totalsToChange } from "./totals.ts";

export interface LimitCall {
  limits: Limit[];
  cost: number;
  /** A `blocked` call reaches the object only in shadow mode, to be counted. */
  mode?: "shadow" | "exempt" | "blocked";
  /** The plan that `limits` were picked for. Absent when plans do not apply. */
  plan?: string | null;
  id?: { id: string; request: string };
  /** For a lease: take up to this much in all, if it is there. */
  block?: number;
  /** Refusals that the edge answered since its last call. */
  edgeRefusals?: number;
  /** Absent when the policy keeps no totals. */
  delivery?: Delivery;
}

export interface Charged {
  decision: Decision;
  atMs: number;
  /** What was spent: the cost, a block, or 0. */
  spent: number;
  resets: number;
  /** Sent when the same call would now be refused, so that the edge can answer for a moment. */
  slots?: Slots;
}

export type ChargeFault = "id_conflict" | "too_many_ids" | "too_many_limits";

/** The key is on another plan than the call assumed. */
export interface WrongPlan {
  plan: string | null;
}

const wrongPlan = (state: KeyState, call: LimitCall): WrongPlan | false =>
  call.plan !== undefined && call.plan !== state.plan && { plan: state.plan };

/** The decision for a caller who is on one of the policy's lists. */
const listed = ({ mode, limits }: LimitCall): Decision | undefined =>
  mode === "exempt" || mode === "blocked" ? stateless(mode === "exempt" ? mode : "shadow", limits, 0) : undefined;

function isOverfull(slots: Slots): boolean {
  return (
    slots.size > MAX_LOGS_PER_KEY &&
    (slots.size > MAX_LIMITS_PER_KEY || [...slots.values()].filter(isLog).length > MAX_LOGS_PER_KEY)
  );
}

export function billFor({ decision, atMs, spent, resets }: Charged, limits: Limit[]): Bill {
  const charged = decision.reason === "ok" ? limits : [];
  return { atMs, cost: spent, resets, limits: charged, resetsMs: decision.limits.map(({ resetMs }) => resetMs) };
}

function setSlots(state: KeyState, slots: Slots): void {
  if (state.resets > 0) {
    state.slotResets = new Map(
      [...slots.keys()].map((id) => [id, state.slots.has(id) ? (state.slotResets.get(id) ?? 0) : state.resets]),
    );
  }
  state.slots = slots;
}

function count(state: KeyState, call: LimitCall, decision: Decision, calls: number, nowMs: number): void {
  if (decision.allowed) state.ring.hit(secondOf(nowMs), calls);
  if (!call.delivery) return;
  const totals = totalsToChange(state.tally, call.delivery, nowMs);
  totals.denied += (call.edgeRefusals ?? 0) + (decision.allowed ? 0 : 1);
  if (!decision.allowed) return;
  totals.hits += calls;
  totals.allowed += calls;
  if (decision.reason === "shadow") totals.shadowed++;
}

export function charge(state: KeyState, rows: Rows, call: LimitCall, nowMs: number): Charged | WrongPlan | ChargeFault {
  const { limits, cost, mode, id, block } = call;
  const receipts = id && new Receipts(state.receipts, rows, nowMs);
  const first = id && receipts?.find(id.id);
  if (first)
    return first.request === id.request
      ? { decision: first.decision, atMs: nowMs, spent: 0, resets: 0 }
      : "id_conflict";
  if (receipts?.full) return "too_many_ids";
  const redirect = wrongPlan(state, call);
  if (redirect) return redirect;

  const available =
    block === undefined
      ? 0
      : Math.min(block, ...peek(state.slots, limits, 0, nowMs).limits.map(({ remaining }) => remaining));
  const amount = Math.max(cost, available);
  const fromList = listed(call);
  const taken = fromList ? { decision: fromList, slots: state.slots } : take(state.slots, limits, amount, nowMs);
  if (isOverfull(taken.slots)) return "too_many_limits";
  setSlots(state, taken.slots);

  const decision = mode === "shadow" ? inShadow(taken.decision) : taken.decision;
  const charged: Charged = {
    decision,
    atMs: nowMs,
    spent: decision.reason === "ok" ? amount : 0,
    resets: state.resets,
  };
  count(state, call, decision, amount > cost ? Math.floor(amount / cost) : 1, nowMs);
  if (id && decision.allowed) receipts?.add(id.id, { request: id.request, decision, bill: billFor(charged, limits) });
  if (!mode && (!decision.allowed || decision.remaining < cost)) {
    charged.slots = new Map([...state.slots].filter(([slot]) => limits.some((limit) => limit.slot === slot)));
  }
  return charged;
}

export function look(state: KeyState, call: LimitCall, nowMs: number): Decision | WrongPlan {
  const decision = listed(call) ?? peek(state.slots, call.limits, call.cost, nowMs);
  return wrongPlan(state, call) || (call.mode === "shadow" ? inShadow(decision) : decision);
}

/** Changes what a bill charged to `cost`. Nothing is refunded to a limit that was reset since. */
export function recharge(state: KeyState, bill: Bill, cost: number, nowMs: number): void {
  const change = cost - bill.cost;
  for (const [index, limit] of bill.limits.entries()) {
    if (change < 0 && (state.slotResets.get(limit.slot) ?? 0) > bill.resets) continue;
    const wholeAtMs = bill.atMs + (bill.resetsMs[index] ?? 0);
    setSlots(state, amend(state.slots, limit, { atMs: bill.atMs, wholeAtMs }, change, nowMs));
  }
}

export interface Settled {
  /** The cost that stands. */
  cost: number;
  /** False when the id had been settled before, and nothing changed. */
  applied: boolean;
}

export function settle(state: KeyState, rows: Rows, id: string, cost: number, nowMs: number): Settled | null {
  const receipts = new Receipts(state.receipts, rows, nowMs);
  const receipt = receipts.find(id);
  if (!receipt) return null;
  if (receipt.settledCost !== undefined) return { cost: receipt.settledCost, applied: false };
  recharge(state, receipt.bill, cost, nowMs);
  receipts.replace(id, { ...receipt, settledCost: cost });
  return { cost, applied: true };
}

/** Starts these slots afresh, or all of them. */
export function reset(state: KeyState, slots: string[] | undefined): void {
  state.resets++;
  setSlots(state, new Map([...state.slots].filter(([slot]) => slots && !slots.includes(slot))));
}
