import type { Decision } from "../../core/decision.ts";
import type { Limit } from "../../core/limit.ts";
import { MAX_LIVE_IDS } from "../../platform/bounds/hits.ts";
import { escapeText } from "../../pools/ids.ts";
import { addIds, countLiveIds, idExpiryMs } from "./ids.ts";
import type { Key } from "./key-state.ts";
import { keyPacker } from "./packer.ts";

/** What an allowed call was charged. It is enough to amend the charge. */
export interface Charge {
  atMs: number;
  cost: number;
  /** The key's reset generation at the time. */
  resets: number;
  limits: Limit[];
  /** For each limit, the time until it was whole again. */
  resetsMs: number[];
  /** The cost went into the key's usage. */
  counted?: boolean;
}

/** What is remembered of a call that had an id. */
export interface Receipt {
  /** The policy and cost that were asked for. A repeat must ask for the same. */
  request: string;
  decision: Decision;
  charge: Charge;
  settledCost?: number;
}

const recordOf = (id: string): string => `r${escapeText(id)}`;

export const hasRoomForReceipt = ({ state, nowMs }: Key): boolean =>
  countLiveIds(state.receiptCounts, nowMs) < MAX_LIVE_IDS;

export function findReceipt({ state, entry }: Key, id: string): Receipt | undefined {
  const stored = state.receiptCounts.size > 0 ? entry.get(recordOf(id)) : undefined;
  return stored === undefined ? undefined : keyPacker.unpack<Receipt>(stored);
}

export function addReceipt(key: Key, id: string, receipt: Receipt): void {
  addIds(key.state.receiptCounts, idExpiryMs(receipt.charge.atMs), 1);
  replaceReceipt(key, id, receipt);
}

export function replaceReceipt({ entry }: Key, id: string, receipt: Receipt): void {
  const { atMs } = receipt.charge;
  entry.put(recordOf(id), keyPacker.pack(receipt, atMs), idExpiryMs(atMs));
}
