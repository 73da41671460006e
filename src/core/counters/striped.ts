import type { HitCounter } from "./counter.ts";
import { Ring } from "./ring.ts";

/** Spreads hits over several rings in turn, and sums them on a read. */
export class StripedCounter implements HitCounter {
  readonly #rings: Ring[];
  #turn = 0;

  constructor(stripes: number) {
    if (!Number.isInteger(stripes) || stripes < 1) throw new RangeError("stripes must be a whole number from 1");
    this.#rings = Array.from({ length: stripes }, () => new Ring());
  }

  hit(second: number, count?: number): void {
    this.#turn = (this.#turn + 1) % this.#rings.length;
    this.#rings[this.#turn]?.hit(second, count);
  }

  count(nowSecond: number, window?: number): number {
    return this.#rings.reduce((sum, ring) => sum + ring.count(nowSecond, window), 0);
  }
}
