import { storedKey } from "../../keys/stored-key.ts";
import { type Address, parseAddress, parseRange } from "../../platform/input/address.ts";
import type { Secrets } from "../../platform/runtime/env.ts";
import { after, type Soon } from "../../platform/runtime/soon.ts";

/** Who a decision is about. */
export interface Caller {
  /** Names the object and the totals. Never a credential or an address. */
  key: string;
  /** What a policy's overrides and lists call this caller, beside `key`. */
  name: string;
  /** The values that a gate rule joined to make `name`. Each can be blocked, or have an override. */
  parts?: string[];
  /** Matched against the ranges in the lists. */
  address?: Address;
  /** The client chose `name` and nobody checked it, so it cannot earn an exemption. */
  unverified?: boolean;
}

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
