import { Ring } from "../../core/counters/ring.ts";
import { HourlySet, hourDeletionMs } from "../../core/hourly-set.ts";
import type { Slots } from "../../core/slots.ts";
import type { StateFormat } from "../../platform/objects/object-store.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { SECOND_MS } from "../../platform/time.ts";
import type { Counting } from "./counting.ts";
import { type ReceiptCounts, Receipts } from "./receipts.ts";
import { emptyTally } from "./totals.ts";

/** Everything in a key object's state row. */
export interface KeyState extends Counting {
  key: string;
  /** Random, and new each time the object starts from nothing. Totals of different lives add up. */
  life: string;
  slots: Slots;
  receipts: ReceiptCounts;
  /** Counts resets, so that a bill can tell whether it is older than its slot's. */
  resets: number;
  /** For each live slot that began after a reset, the count at the time. */
  slotResets: Map<string, number>;
  /** The policy that this caller was assigned. It alone outlasts idleness. */
  plan: string | null;
}

export function newKeyState(key: string, life: string): KeyState {
  return {
    key,
    life,
    ring: new Ring(),
    ids: new Map(),
    tally: emptyTally(),
    slots: new Map(),
    receipts: new Map(),
    resets: 0,
    slotResets: new Map(),
    plan: null,
  };
}

const idHours = (state: KeyState): number[] => [...state.ids.keys(), ...state.receipts.keys()];

/** From when the ring, the limits and the ids hold nothing that matters. */
function idleFromMs(state: KeyState): number {
  let ms = state.ring.emptyFromSecond * SECOND_MS;
  for (const { wholeAtMs } of state.slots.values()) ms = Math.max(ms, wholeAtMs);
  return Math.max(ms, ...idHours(state).map(hourDeletionMs));
}

export const isKeyIdle = (state: KeyState, nowMs: number): boolean =>
  state.tally.dueMs === null && idleFromMs(state) <= nowMs;

export const isKeySpent = (state: KeyState, nowMs: number): boolean => state.plan === null && isKeyIdle(state, nowMs);

export function sweepKey(state: KeyState, rows: Rows, nowMs: number): void {
  const ids = new HourlySet(state.ids, rows);
  for (const hour of state.ids.keys()) if (hourDeletionMs(hour) <= nowMs) ids.drop(hour);
  new Receipts(state.receipts, rows, nowMs).sweep();
  if (!isKeyIdle(state, nowMs)) return;
  state.ring = new Ring();
  state.slots = new Map();
  state.slotResets.clear();
}

export type PackedKeyState = Omit<KeyState, "ring"> & { ring: Float64Array };

export const KEY_FORMAT: StateFormat<KeyState, PackedKeyState> = {
  format: 1,
  pack: (state) => ({ ...state, ring: state.ring.pack() }),
  unpack: (packed) => ({ ...packed, ring: Ring.unpack(packed.ring) }),
  wakeAtMs(state, nowMs) {
    const hours = idHours(state);
    if (state.plan !== null && hours.length === 0 && isKeyIdle(state, nowMs)) return null;
    return Math.min(state.tally.dueMs ?? idleFromMs(state), ...hours.map(hourDeletionMs));
  },
};
