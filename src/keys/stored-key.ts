import { pseudonym } from "../platform/crypto/pseudonym.ts";
import { holdsAddress } from "../platform/input/address.ts";
import type { Secrets } from "../platform/runtime/env.ts";

/** An address, or a key marked secret, is kept only as a pseudonym. */
export const isHidden = (key: string, secret = false): boolean => secret || holdsAddress(key);

/** The name under which a key is kept. */
export async function storedKey(secrets: Secrets, key: string, secret = false): Promise<string> {
  return isHidden(key, secret) ? `hidden:${await pseudonym(secrets, "key", key)}` : key;
}
