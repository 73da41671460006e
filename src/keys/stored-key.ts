import { pseudonym } from "../platform/crypto/pseudonym.ts";
import { holdsAddress } from "../platform/input/address.ts";
import type { Secrets } from "../platform/runtime/env.ts";

/** The name under which a key is kept. An address, or a key marked secret, is kept only as a pseudonym. */
export async function storedKey(secrets: Secrets, key: string, secret = false): Promise<string> {
  return secret || holdsAddress(key) ? `hidden:${await pseudonym(secrets, "key", key)}` : key;
}
