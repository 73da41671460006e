import { calendarSpan } from "../calendar.ts";
import type { Algorithm, Rate } from "./algorithm.ts";

export interface FixedState {
  atMs: number;
  used: number;
}

/** A day in UTC is also a window aligned to the epoch, which is quicker to work out. */
const needsCalendar = (rate: Rate): boolean => Boolean(rate.monthly ?? rate.weekly ?? rate.timeZone);

const windowEndMs = (rate: Rate, ms: number): number =>
  needsCalendar(rate) ? calendarSpan(rate, ms).endMs : (Math.floor(ms / rate.windowMs) + 1) * rate.windowMs;

/** The length of the window that holds `ms`. Months differ, and so do days on which the clocks change. */
export function windowLengthMs(rate: Rate, ms: number): number {
  if (!needsCalendar(rate)) return rate.windowMs;
  const { startMs, endMs } = calendarSpan(rate, ms);
  return endMs - startMs;
}

/** One counter for each window, aligned to the epoch or to the calendar. */
export const fixedWindow: Algorithm<FixedState> = {
  followsCalendar: true,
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
