import type { Algorithm } from "./algorithm.ts";
import { type BucketState, tokenBucket } from "./token-bucket.ts";

/** Spaces calls evenly. What a token bucket would be missing is here the queue, which a new call waits behind. */
export const leakyBucket: Algorithm<BucketState> = {
  ...tokenBucket,
  minBurst: 0,
  // One call is being served while `burst` wait.
  capacity: (rate) => rate.burst + 1,
  delayMs: (state, rate) => tokenBucket.waitMs(state, rate, 0),
};
