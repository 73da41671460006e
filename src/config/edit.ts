import { MAX_BODY_BYTES } from "../platform/bounds/requests.ts";
import { invalid, Problem, unavailable } from "../platform/input/problem.ts";
import { validate } from "../platform/input/validate.ts";
import { configCopyObject, retrying } from "../platform/objects/stubs.ts";
import type { Env } from "../platform/runtime/env.ts";
import { adoptConfig, type Config, parseConfigRow } from "./cache.ts";
import { type ConfigDocument, configDocument } from "./schema.ts";
import { canonicalHost } from "./settings/sites.ts";
import { readConfigRow, writeConfigRow } from "./store.ts";
import { retireStripes } from "./stripes.ts";

/** Each round is won by one editor, so this many can save at once. */
const EDIT_ROUNDS = 32;

export const etagOf = (config: Config): string => `"${config.revision}"`;

/** Cloudflare weakens the ETag of a reply that it compresses, and people leave the quotes off. */
function matches(ifMatch: string, config: Config): boolean {
  const tags = ifMatch.split(",").map((tag) => tag.trim().replace(/^W\/|"/g, ""));
  return tags.includes("*") || tags.includes(String(config.revision));
}

function checkDocument(candidate: unknown, ownHost: string): ConfigDocument {
  // Every request reads the stored form, with its names tidied, so that form has to be valid too.
  const document = validate(configDocument, validate(configDocument, candidate));
  const site = document.sites.findIndex(({ host }) => host === canonicalHost(ownHost));
  if (site >= 0) {
    const message =
      "is the host that this call was sent to, and gating it would lock you out: call through another host";
    throw invalid(`sites.${site}.host`, message, "self_gating");
  }
  if (new Blob([JSON.stringify(document)]).size > MAX_BODY_BYTES) {
    const detail = "The configuration would be over 1 MiB. Move per-caller overrides to PUT /admin/assignments.";
    throw new Problem(413, "config_too_large", detail);
  }
  return document;
}

/** Saves `change` of the stored document. An edit that loses a race is made again on the winner's document. */
export async function editConfig(
  env: Env,
  change: (stored: ConfigDocument) => unknown,
  { ifMatch, ownHost }: { ifMatch: string | undefined; ownHost: string },
): Promise<Config> {
  for (let round = 0; round < EDIT_ROUNDS; round++) {
    const base = parseConfigRow(await readConfigRow(env.DB));
    if (ifMatch !== undefined && !matches(ifMatch, base)) {
      const detail = `If-Match is not the current ETag, ${etagOf(base)}. Read the configuration again, and redo the change.`;
      throw new Problem(412, "config_changed", detail);
    }
    const document = checkDocument(change(base.document), ownHost);
    const formerStripes = retireStripes(base.formerStripes, base.document.counters, document.counters, Date.now());
    const row = await writeConfigRow(env.DB, base.revision, document, formerStripes, Date.now());
    if (!row) continue;
    adoptConfig(env, row);
    await retrying(async () => configCopyObject(env).keep(row));
    return { revision: row.revision, document, formerStripes };
  }
  throw unavailable("config_busy", "Too many changes are being saved at once. Retry shortly.");
}
