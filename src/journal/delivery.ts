import { durationMs } from "../platform/duration.ts";
import type { StorageSettings } from "./settings.ts";

/** The settings that a key's object needs to deliver its totals. They come with each call, so objects never read D1. */
export interface Delivery {
  journals: number;
  flushMs: number;
}

const deliveries = new WeakMap<StorageSettings, Delivery>();

export function deliveryOf({ storage }: { storage: StorageSettings }): Delivery {
  const delivery = deliveries.get(storage) ?? {
    journals: storage.journals,
    flushMs: durationMs(storage.flushInterval),
  };
  deliveries.set(storage, delivery);
  return delivery;
}

/** An object's life has a random id, in hex, which spreads objects evenly over the journals. */
export const journalOf = (life: string, journals: number): number => Number.parseInt(life.slice(0, 8), 16) % journals;
