import { secretValues, unsetSecret } from "../platform/crypto/secrets.ts";
import { Problem } from "../platform/input/problem.ts";
import type { Secrets } from "../platform/runtime/env.ts";

/** Who may call a route. `optional` routes check a key only when one is sent. */
export type Access = "public" | "optional" | "key" | "admin";

type KeyNames = readonly [keyof Secrets, ...(keyof Secrets)[]];

/** The secrets that a route accepts. An error names the first. */
export function openers(access: Exclude<Access, "public">, method: string): KeyNames {
  if (access !== "admin") return ["API_KEY", "ADMIN_KEY"];
  return method === "GET" ? ["ADMIN_KEY", "READ_KEY"] : ["ADMIN_KEY"];
}

/** Compares in constant time. It works on code units, which saves encoding both texts for each request. */
function isSame(secret: string, offered: string): boolean {
  let difference = secret.length ^ offered.length;
  for (let index = 0; index < secret.length; index++)
    difference |= secret.charCodeAt(index) ^ offered.charCodeAt(index);
  return difference === 0;
}

/** The key that a request offers: a bearer token, or the whole of `keyHeader`. Null if that header is absent. */
export function offeredKey(headers: Headers, keyHeader?: string): string | null {
  const value = headers.get(keyHeader ?? "authorization");
  return keyHeader || value === null ? value : (/^bearer +(.+)$/i.exec(value)?.[1] ?? "");
}

export const isKey = (secrets: Secrets, names: KeyNames, offered: string | null): boolean =>
  names.some((name) => secretValues(secrets, name).some((secret) => isSame(secret, offered ?? "")));

/** Throws unless `offered` is one of the named secrets. */
export function requireKey(secrets: Secrets, names: KeyNames, offered: string | null, keyHeader?: string): void {
  if (isKey(secrets, names, offered)) return;
  if (secretValues(secrets, names[0]).length === 0) throw unsetSecret(names[0]);
  const fault = offered === null ? "No key was sent" : "The key does not open this route";
  const header = keyHeader ? `${keyHeader}:` : "Authorization: Bearer";
  throw new Problem(401, "unauthorized", `${fault}. Send "${header} <${names[0]}>".`);
}
