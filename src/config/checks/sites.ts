import { parseEndpoint } from "../../platform/input/address.ts";
import type { ConfigDocument } from "../schema.ts";
import type { Check, Fault } from "./check.ts";

/** A deployed Worker can fetch neither a bare IP address nor the machine that it was written on. */
export const isLocalOrigin = ({ hostname }: URL): boolean =>
  parseEndpoint(hostname) !== undefined || /(^|\.)localhost\.?$/.test(hostname);

function* localOrigins({ sites }: ConfigDocument): Generator<Fault> {
  for (const [index, { origin }] of sites.entries()) {
    if (origin === undefined || !isLocalOrigin(new URL(origin))) continue;
    const message = "is an IP address or localhost, which a deployed Worker cannot fetch: give the origin a DNS name";
    yield { path: ["sites", index, "origin"], message };
  }
}

export const siteChecks: Check[] = [(document, { deployed }) => (deployed ? localOrigins(document) : [])];

/** What works on a local server, and will not once it is deployed. */
export const siteWarnings = (document: ConfigDocument): { code: string; detail: string }[] =>
  Array.from(localOrigins(document), ({ path, message }) => ({
    code: "local_origin",
    detail: `${path.join(".")}: ${message}`,
  }));
