import type { SignalName } from "../../cases/schemas.ts";
import { fewAddresses } from "./few-addresses.ts";
import { lockstep } from "./lockstep.ts";
import { newAccounts } from "./new-accounts.ts";
import { replays } from "./replays.ts";
import { sharedDevice } from "./shared-device.ts";
import type { Signal } from "./signal.ts";

/** What a group can show besides watching the same videos. */
export const SIGNALS = [
  ["new_accounts", newAccounts],
  ["lockstep", lockstep],
  ["few_addresses", fewAddresses],
  ["shared_device", sharedDevice],
  ["replays", replays],
] as const satisfies [SignalName, Signal][];
