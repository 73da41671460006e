// How a key's home decides a limit call. corrections.ts has what can happen to the charge afterwards.
import type { Calendar } from "../../core/calendar.ts";
import { marksOf } from "../../core/charge.ts";
import { amountOf, amountsOf, type Cost } from "../../core/cost.ts";
import { SparseRing } from "../../core/counters/sparse-ring.ts";
import { type Decision, inShadow, stateless } from "../../core/decision.ts";
import { isConcurrency, type Limit, withCalendar } from "../../core/limit.ts";
import type { Penalties } from "../../core/penalties.ts";
import { peek, slotIdsOf, type Taken, take } from "../../core/slots.ts";
import { secondOf } from "../../platform/time.ts";
import { type Attempt, earlierRefusal, noteRefusal, relyOn } from "./attempts.ts";
import { isOverfull, type Key, type KeyState, setSlots } from "./key-state.ts";
import { keyPacker } from "./packer.ts";
import { addReceipt, findReceipt, hasRoomForReceipt, type KeyCharge, replaceReceipt } from "./receipts.ts";
import { countRefusals } from "./refusals.ts";

export interface CallId {
  id: string;
  /** The policy and cost that were asked for. A repeat must ask for the same. */
  request: string;
  keepMs?: number;
  attempt?: Attempt;
}

export interface LimitCall {
  limits: Limit[];
  penalties?: Penalties;
  cost: Cost;
  /** A `blocked` call reaches the home only in shadow mode, to be counted. */
  mode?: "shadow" | "exempt" | "blocked";
  /** The plan that `limits` were picked for. Absent when plans do not apply. */
  plan?: string | null;
  id?: CallId;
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
  /** The requests that were spent: those of the cost, a whole block, or 0. */
  spent: number;
  /** The key's reset generation. */
  resets: number;
  marks?: number[];
  /** The key's own zone and billing day. */
  calendar?: Calendar;
  /** Packed limit states, sent when the same call would now be refused, so that the edge can answer for a moment. */
  slots?: string;
  /** The id had been charged before, by this attempt if it was part of an `all`. */
  repeatOf?: { attempt?: string };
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
function listed({ mode, limits }: LimitCall): Decision | undefined {
  if (mode === "exempt") return stateless(mode, limits, 0);
  return mode === "blocked" ? inShadow(stateless(mode, limits, null)) : undefined;
}

/** A shadow policy charges its own limits, but nothing that could be billed. */
const addsToUsed = ({ counted, mode }: LimitCall): boolean => counted && !mode;

/** What an allowed call was charged. For a lease, that is the call's own part of the block. */
export function chargeIn({ decision, atMs, resets, marks, calendar }: Charged, call: LimitCall): KeyCharge {
  const limits = decision.reason === "ok" ? withCalendar(call.limits, calendar) : [];
  const resetsMs = decision.limits.map(({ resetMs }) => resetMs);
  return { atMs, cost: call.cost, resets, limits, resetsMs, marks, counted: addsToUsed(call) };
}

function count(key: Key, call: LimitCall, { allowed, reason }: Decision, spent: Cost): void {
  const { state, usage, nowMs } = key;
  const { policy, counted, cost } = call;
  if (!allowed) {
    countRefusals(key, { atMs: nowMs, policy, reason, calls: 1, counted });
    return;
  }
  const calls = spent === cost ? 1 : Math.floor(amountOf(spent) / amountOf(cost));
  new SparseRing(state.ring).hit(secondOf(nowMs), calls);
  usage.addDecisions(policy, reason, calls);
  if (!counted) return;
  const today = usage.on(nowMs);
  today.hits += calls;
  today.allowed += calls;
  if (reason === "shadow") today.shadowed++;
  if (!addsToUsed(call)) return;
  for (const [unit, amount] of amountsOf(spent, call.limits)) usage.addUsed(nowMs, unit, amount);
}

/** The reply to an id that is known already, if it is. */
function repeat(key: Key, { id, request, attempt }: CallId): LimitReply | undefined {
  const unspent = { atMs: key.nowMs, spent: 0, resets: 0 };
  const receipt = findReceipt(key, id);
  if (!receipt) {
    const refusal = attempt && earlierRefusal(key, attempt);
    return refusal && { decision: refusal, ...unspent };
  }
  if (receipt.request !== request) return "id_conflict";
  if (attempt) replaceReceipt(key, id, relyOn(receipt, attempt));
  return { decision: receipt.decision, ...unspent, repeatOf: { attempt: receipt.attempt } };
}

function remember(key: Key, call: LimitCall, { id, request, keepMs, attempt }: CallId, charged: Charged): void {
  const { decision } = charged;
  if (decision.allowed) {
    const charge = chargeIn(charged, call);
    addReceipt(key, id, { request, decision, charge, keepMs, attempt: attempt?.id, repeated: attempt?.joined });
  } else if (attempt) noteRefusal(key, attempt, decision);
}

/** What the call takes: its cost or, for a lease, as much of the block as is there. */
function amountToTake({ state, nowMs }: Key, { cost, block }: LimitCall, limits: Limit[]): Cost {
  if (block === undefined) return cost;
  const left = peek(state.slots, limits, 0, nowMs).limits.map(({ remaining }) => remaining);
  return Math.max(amountOf(cost), Math.min(block, ...left));
}

function spend({ state, nowMs }: Key, call: LimitCall, limits: Limit[], amount: Cost): Taken | "too_many_limits" {
  const fromList = listed(call);
  if (fromList) return { decision: fromList, slots: state.slots };
  const { decision, slots } = take(state.slots, limits, amount, nowMs, call.penalties);
  if (call.mode !== "shadow") return isOverfull(slots) ? "too_many_limits" : { decision, slots };
  // A shadow policy never fails a call, not even when the key has no room for its states.
  if (isOverfull(slots)) return { decision: inShadow(stateless("shadow", limits, 0)), slots: state.slots };
  return { decision: inShadow(decision), slots };
}

/** Whether the edge could refuse the same call if it came again. One that holds a place has an id, and always comes here. */
const isUsedUp = ({ allowed, limits }: Decision, call: LimitCall): boolean =>
  !call.mode &&
  !call.limits.some(isConcurrency) &&
  (!allowed || limits.some(({ remaining, unit }) => remaining < amountOf(call.cost, unit)));

export function charge(key: Key, call: LimitCall): LimitReply {
  const { state, nowMs } = key;
  const { id } = call;
  const repeated = id && repeat(key, id);
  if (repeated) return repeated;
  if (id && !hasRoomForReceipt(key)) return "too_many_ids";
  const redirect = (call.ordered && key.skipped) || wrongPlan(state, call);
  if (redirect) {
    if (call.ordered) key.skipped = redirect;
    return redirect;
  }

  const { calendar } = state;
  const limits = withCalendar(call.limits, calendar);
  const amount = amountToTake(key, call, limits);
  const taken = spend(key, call, limits, amount);
  if (typeof taken === "string") return taken;
  const { decision, slots } = taken;
  setSlots(state, slots);
  count(key, call, decision, amount);

  const spent = decision.reason === "ok" ? amountOf(amount) : 0;
  const charged: Charged = {
    decision,
    atMs: nowMs,
    spent,
    resets: state.resets ?? 0,
    marks: marksOf(slots, limits),
    calendar,
  };
  if (id) remember(key, call, id, charged);
  if (isUsedUp(decision, call)) {
    const asked = slotIdsOf(call);
    charged.slots = keyPacker.pack(new Map([...slots].filter(([slot]) => asked.includes(slot))), nowMs);
  }
  return charged;
}

/** Decides as `charge` would, and changes nothing. */
export function peekAt({ state, nowMs }: Key, call: LimitCall): Decision | WrongPlan {
  const limits = withCalendar(call.limits, state.calendar);
  const decision = listed(call) ?? peek(state.slots, limits, call.cost, nowMs, call.penalties);
  return wrongPlan(state, call) || (call.mode === "shadow" ? inShadow(decision) : decision);
}
