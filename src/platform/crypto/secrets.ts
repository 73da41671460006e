import { Problem } from "../input/problem.ts";
import type { Secrets } from "../runtime/env.ts";

/** The values of a secret that rotates as a comma-separated list. Empty when it is unset. */
export function secretValues(secrets: Secrets, name: keyof Secrets): string[] {
  return (secrets[name] ?? "")
    .split(",")
    .map((value) => value.trim())
    .filter(Boolean);
}

export function unsetSecret(name: keyof Secrets): Problem {
  const fix = `Add it to .dev.vars, or run "npx wrangler secret put ${name}".`;
  return new Problem(503, "secret_unset", `The secret ${name} is not set. ${fix}`);
}
