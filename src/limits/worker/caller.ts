import type { Config } from "../../config/cache.ts";
import { isHidden, storedKey } from "../../keys/stored-key.ts";
import { parseAddress, parseEndpoint, parseRange } from "../../platform/input/address.ts";
import { invalid } from "../../platform/input/problem.ts";
import type { Env, Secrets } from "../../platform/runtime/env.ts";
import type { Subject } from "../schemas.ts";
import type { Caller } from "./policy.ts";

export interface KeySubject {
  key: string;
  secret?: boolean;
  address?: string;
}

export async function keyCaller(secrets: Secrets, { key, secret, address }: KeySubject): Promise<Caller> {
  if (!isHidden(key, secret)) return { key, name: key, address: parseAddress(address) };
  const stored = await storedKey(secrets, key, secret);
  return { key: stored, name: key, address: parseAddress(address) ?? parseRange(key)?.[0] ?? parseEndpoint(key) };
}

/** Finds one of the gate's callers, and its rule's policy. It is handed in, because limits do not depend on the gate. */
export type FindGateCaller = (
  env: Env,
  config: Config,
  subject: { site: string; rule: string; identity: string },
) => Promise<{ caller: Caller; policy: string }>;

export async function findCaller(
  env: Env,
  config: Config,
  { key, site, rule, identity, ...more }: Subject & { address?: string },
  findGateCaller: FindGateCaller,
): Promise<{ caller: Caller; policy?: string }> {
  if (key !== undefined && (site ?? rule ?? identity) === undefined)
    return { caller: await keyCaller(env, { key, ...more }) };
  if (key === undefined && site && rule && identity) return findGateCaller(env, config, { site, rule, identity });
  throw invalid("key", "give either key, or all of site, rule and identity");
}
