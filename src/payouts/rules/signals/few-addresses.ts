import type { Signal } from "./signal.ts";

/** Devices are counted, so that a family on one TV is one. */
const DEVICES_PER_ADDRESS = 6;
/** A carrier's address also serves many people who have nothing to do with the group. */
const LEAST_SHARE_OF_ADDRESS = 0.9;

/** The account is on an address that the group crowds, and has almost to itself. */
export const fewAddresses: Signal = (accounts, _, others) => {
  const crowded = [...Map.groupBy(accounts, ({ address }) => address)].filter(
    ([address, sharing]) =>
      address &&
      sharing.length >= DEVICES_PER_ADDRESS &&
      new Set(sharing.map(({ device, viewer }) => device || viewer)).size >= DEVICES_PER_ADDRESS,
  );
  const othersOn = new Map(crowded.map(([address]) => [address, 0]));
  for (const { address } of others) if (othersOn.has(address)) othersOn.set(address, (othersOn.get(address) ?? 0) + 1);
  return crowded.flatMap(([address, sharing]) =>
    sharing.length >= LEAST_SHARE_OF_ADDRESS * (sharing.length + (othersOn.get(address) ?? 0)) ? sharing : [],
  );
};
