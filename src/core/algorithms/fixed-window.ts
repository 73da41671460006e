import { monthStartMs } from "../../platform/time.ts";
import type { Algorithm, Rate } from "./algorithm.ts";

export interface FixedState {
  atMs: number;
  used: number;
}

export const windowEndMs = (rate: Rate, ms: number): number =>
  rate.monthly ? monthStartMs(ms, 1) : (Math.floor(ms / rate.windowMs) + 1) * rate.windowMs;

/** One counter for each window, aligned to the epoch or to the calendar month. */
export const fixedWindow: Algorithm<FixedState> = {
  takesMonths: true,
  capacity: (rate) => rate.limit,
  start: (atMs) => ({ atMs, used: 0 }),
  advance: ({ atMs, used }, rate, nowMs) => ({ atMs: nowMs, used: nowMs < windowEndMs(rate, atMs) ? used : 0 }),
  used: ({ used }) => used,
  waitMs: ({ atMs, used }, rate, level) => (used <= level ? 0 : windowEndMs(rate, atMs) - atMs),
  spend: ({ atMs, used }, _, cost) => ({ atMs, used: used + cost }),
  amend: ({ atMs, used }, rate, charge, change) => ({
    atMs,
    used: atMs < windowEndMs(rate, charge.atMs) ? Math.max(0, used + change) : used,
  }),
};
