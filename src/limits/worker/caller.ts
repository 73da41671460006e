import { storedKey } from "../../keys/stored-key.ts";
import { parseAddress, parseRange } from "../../platform/input/address.ts";
import type { Secrets } from "../../platform/runtime/env.ts";
import { after, type Soon } from "../../platform/runtime/soon.ts";
import type { Caller } from "./policy.ts";

export type { Caller };

export interface KeySubject {
  key: string;
  secret?: boolean;
  address?: string;
}

export function keyCaller(secrets: Secrets, { key, secret, address }: KeySubject): Soon<Caller> {
  return after(storedKey(secrets, key, secret), (stored) => ({
    key: stored,
    name: key,
    address: parseAddress(address) ?? parseRange(key)?.[0],
  }));
}
