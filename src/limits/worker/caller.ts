import { storedKey } from "../../keys/stored-key.ts";
import { parseAddress, parseEndpoint, parseRange } from "../../platform/input/address.ts";
import type { Secrets } from "../../platform/runtime/env.ts";
import type { Caller } from "./policy.ts";

export type { Caller };

export interface KeySubject {
  key: string;
  secret?: boolean;
  address?: string;
}

export async function keyCaller(secrets: Secrets, { key, secret, address }: KeySubject): Promise<Caller> {
  const stored = await storedKey(secrets, key, secret);
  return { key: stored, name: key, address: parseAddress(address) ?? parseRange(key)?.[0] ?? parseEndpoint(key) };
}
