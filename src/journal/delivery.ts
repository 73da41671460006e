import type { StorageSettings } from "../config/settings/storage.ts";
import { durationMs } from "../platform/input/duration.ts";
import { memo } from "../platform/runtime/memo.ts";

/** The settings that a key's object needs to deliver its totals. They come with each call, so objects never read D1. */
export interface Delivery {
  journals: number;
  flushMs: number;
}

export const deliveryOf = memo(
  ({ storage }: { storage: StorageSettings }): Delivery => ({
    journals: storage.journals,
    flushMs: durationMs(storage.flushInterval),
  }),
);

/** An object's life has a random id, in hex, which spreads objects evenly over the journals. */
export const journalOf = (life: string, journals: number): number => Number.parseInt(life.slice(0, 8), 16) % journals;
