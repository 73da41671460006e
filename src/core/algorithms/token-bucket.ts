import { type Algorithm, divideUp, product } from "./algorithm.ts";

export interface BucketState {
  atMs: number;
  /** The tokens missing from the bucket, times `windowMs`. One millisecond refills `limit` of these, so none is lost to rounding. */
  missing: bigint;
  /** The bucket was full at this time, so every earlier charge has been refilled. */
  fullAtMs: number;
}

const positive = (amount: bigint): bigint => (amount > 0n ? amount : 0n);

/** Starts full, and refills smoothly at `limit` for each window. */
export const tokenBucket: Algorithm<BucketState> = {
  minBurst: 1,
  capacity: (rate) => rate.burst,
  start: (atMs) => ({ atMs, missing: 0n, fullAtMs: atMs }),
  advance: ({ atMs, missing, fullAtMs }, rate, nowMs) => ({
    atMs: nowMs,
    missing: positive(missing - product(nowMs - atMs, rate.limit)),
    fullAtMs,
  }),
  used: ({ missing }, rate) => divideUp(missing, rate.windowMs),
  waitMs: ({ missing }, rate, level) => divideUp(positive(missing - product(level, rate.windowMs)), rate.limit),
  spend: ({ atMs, missing, fullAtMs }, rate, cost) => ({
    atMs,
    missing: missing + product(cost, rate.windowMs),
    fullAtMs,
  }),
  amend({ atMs, missing, fullAtMs }, rate, charge, change) {
    const notYetRefilled = charge.atMs < fullAtMs ? 0n : positive(product(charge.wholeAtMs - atMs, rate.limit));
    const stillCharged = positive(notYetRefilled + product(change, rate.windowMs));
    return { atMs, missing: positive(missing - notYetRefilled + stillCharged), fullAtMs };
  },
};
