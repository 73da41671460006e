// What a key's home does for each limit call.
import { SparseRing } from "../../core/counters/sparse-ring.ts";
import { type Decision, inShadow, stateless } from "../../core/decision.ts";
import type { Limit } from "../../core/limit.ts";
import { amend, isLog, peek, type Slots, take } from "../../core/slots.ts";
import { MAX_LIMITS_PER_KEY, MAX_LOGS_PER_KEY } from "../../platform/bounds/limits.ts";
import { secondOf } from "../../platform/time.ts";
import { DEFAULT_UNIT } from "../usage/counts.ts";
import type { Key, KeyState } from "./key-state.ts";
import { keyPacker } from "./packer.ts";
import { addReceipt, type Charge, findReceipt, hasRoomForReceipt, replaceReceipt } from "./receipts.ts";
import { countRefusals } from "./refusals.ts";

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
  /** The policy's name, for the sums by policy. Empty for inline limits. */
  policy: string;
  /** Whether the policy keeps totals. */
  counted: boolean;
  /** The call is part of a batch, whose calls on one key must be decided in their order. */
  ordered?: true;
}

export interface Charged {
  decision: Decision;
  atMs: number;
  /** What was spent: the cost, a block, or 0. */
  spent: number;
  resets: number;
  /** Packed limit states, sent when the same call would now be refused, so that the edge can answer for a moment. */
  slots?: string;
}

export type ChargeFault = "id_conflict" | "too_many_ids" | "too_many_limits";

/** The call was not decided, because the key is on another plan than it, or an earlier call of its batch, assumed. */
export interface WrongPlan {
  plan: string | null;
}

export type LimitReply = Charged | WrongPlan | ChargeFault;

const wrongPlan = ({ plan }: KeyState, call: LimitCall): WrongPlan | false =>
  call.plan !== undefined && call.plan !== (plan ?? null) && { plan: plan ?? null };

/** The decision for a caller who is on one of the policy's lists. */
const listed = ({ mode, limits }: LimitCall): Decision | undefined =>
  mode === "exempt" || mode === "blocked" ? stateless(mode === "exempt" ? mode : "shadow", limits, 0) : undefined;

function isOverfull(slots: Slots): boolean {
  return (
    slots.size > MAX_LOGS_PER_KEY &&
    (slots.size > MAX_LIMITS_PER_KEY || [...slots.values()].filter(isLog).length > MAX_LOGS_PER_KEY)
  );
}

/** A shadow policy charges its own limits, but nothing that could be billed. */
const addsToUsed = ({ counted, mode }: LimitCall): boolean => counted && !mode;

export function chargeOf({ decision, atMs, spent, resets }: Charged, call: LimitCall): Charge {
  const limits = decision.reason === "ok" ? call.limits : [];
  const resetsMs = decision.limits.map(({ resetMs }) => resetMs);
  return { atMs, cost: spent, resets, limits, resetsMs, counted: addsToUsed(call) };
}

function setSlots(state: KeyState, slots: Slots): void {
  const { resets } = state;
  if (resets) {
    state.slotResets = new Map(
      [...slots.keys()].map((id) => [id, state.slots.has(id) ? (state.slotResets.get(id) ?? 0) : resets]),
    );
  }
  state.slots = slots;
}

function count(key: Key, call: LimitCall, { decision: { allowed, reason }, spent }: Charged, calls: number): void {
  const { state, usage, nowMs } = key;
  const { policy, counted } = call;
  if (!allowed) {
    countRefusals(key, { atMs: nowMs, policy, reason, calls: 1, counted });
    return;
  }
  new SparseRing(state.ring).hit(secondOf(nowMs), calls);
  usage.addDecisions(policy, reason, calls);
  if (!counted) return;
  const today = usage.on(nowMs);
  today.hits += calls;
  today.allowed += calls;
  if (reason === "shadow") today.shadowed++;
  if (addsToUsed(call)) usage.addUsed(nowMs, DEFAULT_UNIT, spent);
}

export function charge(key: Key, call: LimitCall): LimitReply {
  const { state, nowMs } = key;
  const { limits, cost, mode, id, block } = call;
  const first = id && findReceipt(key, id.id);
  if (first) {
    return first.request === id.request
      ? { decision: first.decision, atMs: nowMs, spent: 0, resets: 0 }
      : "id_conflict";
  }
  if (id && !hasRoomForReceipt(key)) return "too_many_ids";
  const redirect = (call.ordered && key.skipped) || wrongPlan(state, call);
  if (redirect) {
    if (call.ordered) key.skipped = redirect;
    return redirect;
  }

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
  const spent = decision.reason === "ok" ? amount : 0;
  const charged: Charged = { decision, atMs: nowMs, spent, resets: state.resets ?? 0 };
  count(key, call, charged, amount > cost ? Math.floor(amount / cost) : 1);
  if (id && decision.allowed)
    addReceipt(key, id.id, { request: id.request, decision, charge: chargeOf(charged, call) });
  if (!mode && (!decision.allowed || decision.remaining < cost)) {
    const asked = new Map([...state.slots].filter(([slot]) => limits.some((limit) => limit.slot === slot)));
    charged.slots = keyPacker.pack(asked, nowMs);
  }
  return charged;
}

export function look({ state, nowMs }: Key, call: LimitCall): Decision | WrongPlan {
  const decision = listed(call) ?? peek(state.slots, call.limits, call.cost, nowMs);
  return wrongPlan(state, call) || (call.mode === "shadow" ? inShadow(decision) : decision);
}

/** Changes an earlier charge to `cost`. Nothing is refunded to a limit that was reset since. */
export function recharge({ state, usage, nowMs }: Key, earlier: Charge, cost: number): void {
  const change = cost - earlier.cost;
  if (earlier.counted) usage.addUsed(earlier.atMs, DEFAULT_UNIT, change);
  for (const [index, limit] of earlier.limits.entries()) {
    if (change < 0 && (state.slotResets.get(limit.slot) ?? 0) > earlier.resets) continue;
    const wholeAtMs = earlier.atMs + (earlier.resetsMs[index] ?? 0);
    setSlots(state, amend(state.slots, limit, { atMs: earlier.atMs, wholeAtMs }, change, nowMs));
  }
}

export interface Settled {
  /** The cost that stands. */
  cost: number;
  /** False when the id had been settled before, and nothing changed. */
  applied: boolean;
}

export function settle(key: Key, { id, cost }: { id: string; cost: number }): Settled | null {
  const receipt = findReceipt(key, id);
  if (!receipt) return null;
  if (receipt.settledCost !== undefined) return { cost: receipt.settledCost, applied: false };
  recharge(key, receipt.charge, cost);
  replaceReceipt(key, id, { ...receipt, settledCost: cost });
  return { cost, applied: true };
}

/** Starts these limits afresh, or all of them. */
export function reset({ state }: Key, { slots }: { slots?: string[] }): null {
  state.resets = (state.resets ?? 0) + 1;
  setSlots(state, new Map([...state.slots].filter(([slot]) => slots && !slots.includes(slot))));
  return null;
}
