import type { CalendarWindow } from "../calendar.ts";

/** How much a limit allows. All are whole numbers. For a calendar window, `windowMs` is its usual or longest length. */
export interface Rate extends CalendarWindow {
  limit: number;
  windowMs: number;
  /** What a bucket holds. The other algorithms ignore it. */
  burst: number;
}

/** What finds an earlier charge in a limit's state. */
export interface ChargePosition {
  atMs: number;
  /** When the limit would have been whole again, had nothing followed the charge. */
  wholeAtMs: number;
  /** The algorithm's `mark` just after the charge. Charges stored by release 0.1 have none. */
  mark?: number;
}

export interface Timed {
  /** The time that the state describes. */
  atMs: number;
}

/** The algorithms that limit something other than a rate. */
export type LimitKind = "concurrency" | "balance";

/** A way of limiting. Every function is pure, and all but `advance` work at the state's own time. */
export interface Algorithm<State extends Timed = Timed> {
  /** Absent for a rate. A named limit shares its state only with limits of its own kind. */
  kind?: LimitKind;
  /** The smallest `burst` that makes sense. Absent when the algorithm has none. */
  minBurst?: number;
  /** The largest `limit`, where memory grows with it. */
  maxLimit?: number;
  /** Its windows of a day, a week or a month follow the calendar. */
  followsCalendar?: true;
  /** The most that can be used at once. Waiting does not let a larger cost pass. */
  capacity(rate: Rate, state?: State): number;
  start(nowMs: number): State;
  /** The state at a time that is not before its own. */
  advance(state: State, rate: Rate, nowMs: number): State;
  /** What is used, rounded up. After a settle it can be over the capacity. */
  used(state: State, rate: Rate): number;
  /** The shortest wait after which `used` is at most `level`. Infinity if waiting does not help. */
  waitMs(state: State, rate: Rate, level: number): number;
  /** How long the state differs from a new one, and so must be kept. By default, until nothing is used. */
  keepMs?(state: State): number;
  spend(state: State, rate: Rate, cost: number): State;
  /** Identifies the latest charge, where its time is not enough for `amend`. */
  mark?(state: State): number;
  /** Adds `change` to an earlier charge. A refund returns only what time has not returned already. */
  amend(state: State, rate: Rate, charge: ChargePosition, change: number): State;
  /** How long a call that is allowed now must wait for its turn. */
  delayMs?(state: State, rate: Rate): number;
}

// A limit of 10¹² times a year in milliseconds is past a double's exact range, so products are BigInts.

export const product = (a: number, b: number): bigint => BigInt(a) * BigInt(b);

export const divideUp = (amount: bigint, divisor: number): number =>
  Number((amount + BigInt(divisor - 1)) / BigInt(divisor));
