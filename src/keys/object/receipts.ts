import type { Decision } from "../../core/decision.ts";
import { hourDeletionMs } from "../../core/hourly-set.ts";
import type { Limit } from "../../core/limit.ts";
import { MAX_LIVE_IDS } from "../../platform/bounds/hits.ts";
import { DELETES_PER_RUN } from "../../platform/bounds/objects.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { hourOf } from "../../platform/time.ts";

/** What an allowed call was charged. It is enough to amend the charge. */
export interface Bill {
  atMs: number;
  cost: number;
  /** The resets that the key had seen. */
  resets: number;
  limits: Limit[];
  /** For each limit, the time until it was whole again. */
  resetsMs: number[];
}

/** What is remembered of a call that had an id. */
export interface Receipt {
  /** The policy and cost that were asked for. A repeat must ask for the same. */
  request: string;
  decision: Decision;
  bill: Bill;
  settledCost?: number;
}

/** How many receipts each clock hour has. It is kept in the state row, and each receipt in a row of its own. */
export type ReceiptCounts = Map<number, number>;

const hourPrefix = (hour: number): string => `receipt:${hour}:`;

/** The receipts of this clock hour and the one before. */
export class Receipts {
  readonly #hours: [number, number];

  constructor(
    private readonly counts: ReceiptCounts,
    private readonly rows: Rows,
    private readonly nowMs: number,
  ) {
    this.#hours = [hourOf(nowMs), hourOf(nowMs) - 1];
  }

  get full(): boolean {
    return this.#hours.reduce((sum, hour) => sum + (this.counts.get(hour) ?? 0), 0) >= MAX_LIVE_IDS;
  }

  find(id: string): Receipt | undefined {
    for (const hour of this.#hours) {
      const receipt = this.counts.has(hour) && this.rows.get<Receipt>(hourPrefix(hour) + id);
      if (receipt) return receipt;
    }
    return undefined;
  }

  add(id: string, receipt: Receipt): void {
    this.counts.set(this.#hours[0], (this.counts.get(this.#hours[0]) ?? 0) + 1);
    this.replace(id, receipt);
  }

  replace(id: string, receipt: Receipt): void {
    this.rows.put(hourPrefix(hourOf(receipt.bill.atMs)) + id, receipt);
  }

  /** Deletes some expired receipts. An hour stays listed until all of its are gone. */
  sweep(): void {
    for (const hour of this.counts.keys()) {
      if (hourDeletionMs(hour) > this.nowMs) continue;
      if (this.rows.deletePrefix(hourPrefix(hour), DELETES_PER_RUN) === DELETES_PER_RUN) return;
      this.counts.delete(hour);
    }
  }
}
