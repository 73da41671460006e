import { type Algorithm, divideUp, product } from "./algorithm.ts";

export interface BucketState {
  atMs: number;
  /** The tokens missing from the bucket, times `windowMs`. One millisecond refills `limit` of these, so none is lost to rounding. */
  missing: bigint;
}

const positive = (amount: bigint): bigint => (amount > 0n ? amount : 0n);

/** Starts full, and refills smoothly at `limit` for each window. */
export const tokenBucket: Algorithm<BucketState> = {
  minBurst: 1,
  capacity: (rate) => rate.burst,
  start: (atMs) => ({ atMs, missing: 0n }),
  advance: ({ atMs, missing }, rate, nowMs) => ({
    atMs: nowMs,
    missing: positive(missing - product(nowMs - atMs, rate.limit)),
  }),
  used: ({ missing }, rate) => divideUp(missing, rate.windowMs),
  waitMs: ({ missing }, rate, level) => divideUp(positive(missing - product(level, rate.windowMs)), rate.limit),
  spend: ({ atMs, missing }, rate, cost) => ({ atMs, missing: missing + product(cost, rate.windowMs) }),
  amend({ atMs, missing }, rate, charge, change) {
    const notYetRefilled = positive(product(charge.wholeAtMs - atMs, rate.limit));
    const stillCharged = positive(notYetRefilled + product(change, rate.windowMs));
    return { atMs, missing: positive(missing - notYetRefilled + stillCharged) };
  },
};
