import { parseRange } from "../platform/address.ts";
import type { Secrets } from "../platform/env.ts";
import { pseudonym } from "../platform/pseudonym.ts";
import type { Soon } from "../platform/soon.ts";

/** The name under which a key is kept. An address, or a key marked secret, is kept only as a pseudonym. */
export function storedKey(secrets: Secrets, key: string, secret = false): Soon<string> {
  return secret || parseRange(key) ? pseudonym(secrets, "key", key).then((hashed) => `hidden:${hashed}`) : key;
}
