import { pseudonym } from "../platform/crypto/pseudonym.ts";
import { parseRange } from "../platform/input/address.ts";
import type { Secrets } from "../platform/runtime/env.ts";
import type { Soon } from "../platform/runtime/soon.ts";

/** The name under which a key is kept. An address, or a key marked secret, is kept only as a pseudonym. */
export function storedKey(secrets: Secrets, key: string, secret = false): Soon<string> {
  return secret || parseRange(key) ? pseudonym(secrets, "key", key).then((hashed) => `hidden:${hashed}`) : key;
}
