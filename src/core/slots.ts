// The rule that applies a list of limits to a key's limit states. Objects and the edge both run it.
import { monthStartMs } from "../platform/time.ts";
import type { Charge, Rate, Timed } from "./algorithms/algorithm.ts";
import { ALGORITHMS, type AlgorithmName } from "./algorithms/index.ts";
import { type Decision, type LimitStatus, summarise } from "./decision.ts";
import type { Limit } from "./limit.ts";

/** One limit's state, with the rate that it was last used under. */
export interface Slot {
  algorithm: AlgorithmName;
  rate: Rate;
  state: Timed;
  /** From this time the slot is as good as absent. */
  wholeAtMs: number;
}

export type Slots = ReadonlyMap<string, Slot>;

const isSameShape = (slot: Slot, limit: Limit): boolean =>
  slot.algorithm === limit.algorithm && slot.rate.windowMs === limit.windowMs && slot.rate.monthly === limit.monthly;

/** A limit's state now. What was used under another rate, window or algorithm stays used. */
function stateNow(slot: Slot | undefined, limit: Limit, nowMs: number): Timed {
  const algorithm = ALGORITHMS[limit.algorithm];
  if (!slot || slot.wholeAtMs <= nowMs) return algorithm.start(nowMs);
  const atMs = Math.max(nowMs, slot.state.atMs);
  // When the rate changed is not known. Refilling at the faster one means that raising a limit never refuses a call.
  if (isSameShape(slot, limit))
    return algorithm.advance(slot.state, slot.rate.limit > limit.limit ? slot.rate : limit, atMs);
  const former = ALGORITHMS[slot.algorithm];
  return algorithm.spend(
    // It starts from long ago, since a bucket would take `atMs` for a time at which it was full.
    algorithm.advance(algorithm.start(0), limit, atMs),
    limit,
    former.used(former.advance(slot.state, slot.rate, atMs), slot.rate),
  );
}

/** The wait from `nowMs`, which after a backwards step of the clock is before the state's time. */
function waitMs(state: Timed, limit: Limit, level: number, nowMs: number): number {
  const ms = ALGORITHMS[limit.algorithm].waitMs(state, limit, level);
  return ms > 0 ? ms + state.atMs - nowMs : 0;
}

function retryAfterMs(state: Timed, limit: Limit, cost: number, nowMs: number): number | null {
  const room = ALGORITHMS[limit.algorithm].capacity(limit) - cost;
  return room < 0 ? null : waitMs(state, limit, room, nowMs);
}

function statusOf(state: Timed, limit: Limit, retry: number | null, nowMs: number): LimitStatus {
  const algorithm = ALGORITHMS[limit.algorithm];
  const capacity = algorithm.capacity(limit);
  const used = Math.min(capacity, algorithm.used(state, limit));
  return {
    name: limit.name,
    limit: limit.limit,
    remaining: capacity - used,
    resetMs: waitMs(state, limit, 0, nowMs),
    windowMs: limit.monthly ? monthStartMs(nowMs, 1) - monthStartMs(nowMs) : limit.windowMs,
    nextMs: used === 0 ? 0 : waitMs(state, limit, used - 1, nowMs),
    retryAfterMs: retry,
  };
}

function toSlot(state: Timed, { algorithm, limit, windowMs, burst, monthly }: Limit): Slot {
  const rate: Rate = monthly ? { limit, windowMs, burst, monthly } : { limit, windowMs, burst };
  return { algorithm, rate, state, wholeAtMs: state.atMs + ALGORITHMS[algorithm].waitMs(state, rate, 0) };
}

function judge(slots: Slots, limits: Limit[], cost: number, nowMs: number, spending: boolean) {
  const before = limits.map((limit) => {
    const state = stateNow(slots.get(limit.slot), limit, nowMs);
    return { limit, state, retry: retryAfterMs(state, limit, cost, nowMs) };
  });
  const allowed = before.every(({ retry }) => retry === 0);
  let delayMs = 0;
  const after = before.map(({ limit, state, retry }) => {
    const algorithm = ALGORITHMS[limit.algorithm];
    if (allowed) delayMs = Math.max(delayMs, algorithm.delayMs?.(state, limit) ?? 0);
    return { limit, retry, state: allowed && spending ? algorithm.spend(state, limit, cost) : state };
  });
  const statuses = after.map(({ state, limit, retry }) => statusOf(state, limit, retry, nowMs));
  return { decision: summarise(statuses, delayMs), after };
}

/** Decides as `take` would, and reports the limits as they stand. */
export const peek = (slots: Slots, limits: Limit[], cost: number, nowMs: number): Decision =>
  judge(slots, limits, cost, nowMs, false).decision;

/** Spends `cost` from every limit, or from none. Returns the decision and the slots that follow it. */
export function take(slots: Slots, limits: Limit[], cost: number, nowMs: number): { decision: Decision; slots: Slots } {
  const { decision, after } = judge(slots, limits, cost, nowMs, true);
  const next = new Map(slots);
  for (const { limit, state } of after) next.set(limit.slot, toSlot(state, limit));
  return { decision, slots: withoutWhole(next, nowMs) };
}

/** Adds `change` to an earlier charge on one limit. The slot keeps the rate it has now, which may be newer. */
export function amend(slots: Slots, charged: Limit, charge: Charge, change: number, nowMs: number): Slots {
  const slot = slots.get(charged.slot);
  const limit = slot ? { name: charged.name, slot: charged.slot, algorithm: slot.algorithm, ...slot.rate } : charged;
  const state = ALGORITHMS[limit.algorithm].amend(stateNow(slot, limit, nowMs), limit, charge, change);
  return withoutWhole(new Map(slots).set(limit.slot, toSlot(state, limit)), nowMs);
}

function withoutWhole(slots: Map<string, Slot>, nowMs: number): Slots {
  for (const [id, { wholeAtMs }] of slots) if (wholeAtMs <= nowMs) slots.delete(id);
  return slots;
}

export const isLog = (slot: Slot): boolean => ALGORITHMS[slot.algorithm].maxLimit !== undefined;
