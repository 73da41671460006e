import { type Algorithm, divideUp, product, type Rate } from "./algorithm.ts";

export interface SlidingState {
  atMs: number;
  previous: number;
  current: number;
}

const windowsBetween = (rate: Rate, fromMs: number, toMs: number): number =>
  Math.floor(toMs / rate.windowMs) - Math.floor(fromMs / rate.windowMs);

/** How much of the previous window the sliding one still overlaps. */
const overlapMs = (state: SlidingState, rate: Rate): number => rate.windowMs - (state.atMs % rate.windowMs);

/** The longest overlap at which `count` weighs no more than `room`. */
const allowedOverlapMs = (rate: Rate, count: number, room: number): number =>
  Number(product(room, rate.windowMs) / BigInt(count));

/** Two counters. The previous window's is taken to have been spread evenly. */
export const slidingWindow: Algorithm<SlidingState> = {
  capacity: (rate) => rate.limit,
  start: (atMs) => ({ atMs, previous: 0, current: 0 }),
  advance(state, rate, nowMs) {
    const passed = windowsBetween(rate, state.atMs, nowMs);
    if (passed === 0) return { ...state, atMs: nowMs };
    return { atMs: nowMs, previous: passed === 1 ? state.current : 0, current: 0 };
  },
  used: (state, rate) => state.current + divideUp(product(state.previous, overlapMs(state, rate)), rate.windowMs),
  waitMs(state, rate, level) {
    const { previous, current } = state;
    if (current > level) return overlapMs(state, rate) + rate.windowMs - allowedOverlapMs(rate, current, level);
    return previous === 0 ? 0 : Math.max(0, overlapMs(state, rate) - allowedOverlapMs(rate, previous, level - current));
  },
  spend: (state, _, cost) => ({ ...state, current: state.current + cost }),
  amend(state, rate, charge, change) {
    const counter = (["current", "previous"] as const)[windowsBetween(rate, charge.atMs, state.atMs)];
    return counter ? { ...state, [counter]: Math.max(0, state[counter] + change) } : state;
  },
};
