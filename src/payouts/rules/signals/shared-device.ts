import type { Signal } from "./signal.ts";

/** More than any household has on its TV. */
export const ACCOUNTS_PER_DEVICE = 10;

export const sharedDevice: Signal = (accounts) =>
  [...Map.groupBy(accounts, ({ device }) => device)].flatMap(([device, sharing]) =>
    device && sharing.length >= ACCOUNTS_PER_DEVICE ? sharing : [],
  );
