/** How much a limit allows. All are whole numbers. */
export interface Rate {
  limit: number;
  windowMs: number;
  /** What a bucket holds. The other algorithms ignore it. */
  burst: number;
  /** Windows are calendar months, and `windowMs` is the longest of them. */
  monthly?: true;
}

/** When a call was charged, and when the limit would have been whole again had nothing followed it. */
export interface Charge {
  atMs: number;
  wholeAtMs: number;
}

export interface Timed {
  /** The time that the state describes. */
  atMs: number;
}

/** A way of limiting. Every function is pure, and all but `advance` work at the state's own time. */
export interface Algorithm<State extends Timed = Timed> {
  /** The smallest `burst` that makes sense. Absent when the algorithm has none. */
  minBurst?: number;
  /** The largest `limit`, where memory grows with it. */
  maxLimit?: number;
  takesMonths?: true;
  /** The most that can be used at once. A larger cost never passes. */
  capacity(rate: Rate): number;
  start(nowMs: number): State;
  /** The state at a time that is not before its own. */
  advance(state: State, rate: Rate, nowMs: number): State;
  /** What is used, rounded up. After a settle it can be over the capacity. */
  used(state: State, rate: Rate): number;
  /** The shortest wait after which `used` is at most `level`. */
  waitMs(state: State, rate: Rate, level: number): number;
  spend(state: State, rate: Rate, cost: number): State;
  /** Adds `change` to an earlier charge. A refund returns only what time has not returned already. */
  amend(state: State, rate: Rate, charge: Charge, change: number): State;
  /** How long a call that is allowed now must wait for its turn. */
  delayMs?(state: State, rate: Rate): number;
}

// A limit of 10¹² times a year in milliseconds is past a double's exact range, so products are BigInts.

export const product = (a: number, b: number): bigint => BigInt(a) * BigInt(b);

export const divideUp = (amount: bigint, divisor: number): number =>
  Number((amount + BigInt(divisor - 1)) / BigInt(divisor));
