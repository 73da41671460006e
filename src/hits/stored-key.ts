import { parseRange } from "../platform/address.ts";
import type { Secrets } from "../platform/env.ts";
import { pseudonym } from "../platform/pseudonym.ts";

/** The name under which a key is kept. An address, or a key marked secret, is kept only as a pseudonym. */
export async function storedKey(secrets: Secrets, key: string, secret = false): Promise<string> {
  return secret || parseRange(key) ? `hidden:${await pseudonym(secrets, "key", key)}` : key;
}
