import { secretValues, unsetSecret } from "../platform/crypto/secrets.ts";
import { Problem } from "../platform/input/problem.ts";
import type { Secrets } from "../platform/runtime/env.ts";

/** Who may call a route. `optional` routes check a key only when one is sent. */
export type Access = "public" | "optional" | "key" | "admin";

type Openers = readonly [keyof Secrets, ...(keyof Secrets)[]];

/** The secrets that open a route, the one meant for it first. */
export function openers(access: Exclude<Access, "public">, method: string): Openers {
  if (access !== "admin") return ["API_KEY", "ADMIN_KEY"];
  return method === "GET" ? ["ADMIN_KEY", "READ_KEY"] : ["ADMIN_KEY"];
}

/** Takes the same time wherever the texts differ. Comparing code units spares each request two buffers. */
function isSame(secret: string, offered: string): boolean {
  let difference = secret.length ^ offered.length;
  for (let index = 0; index < secret.length; index++)
    difference |= secret.charCodeAt(index) ^ offered.charCodeAt(index);
  return difference === 0;
}

/** Throws unless the Authorization header carries one of the named secrets. */
export function requireKey(secrets: Secrets, names: Openers, authorization: string | null): void {
  const offered = /^bearer +(.+)$/i.exec(authorization ?? "")?.[1] ?? "";
  if (names.some((name) => secretValues(secrets, name).some((secret) => isSame(secret, offered)))) return;
  if (secretValues(secrets, names[0]).length === 0) throw unsetSecret(names[0]);
  const fault = authorization === null ? "No key was sent" : "The key does not open this route";
  throw new Problem(401, "unauthorized", `${fault}. Send "Authorization: Bearer <${names[0]}>".`);
}
