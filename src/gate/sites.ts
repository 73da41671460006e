import { type RuleSettings, ruleName, type SiteSettings } from "../config/settings/sites.ts";
import { memo } from "../platform/runtime/memo.ts";
import { matchesPath, pathReadings, patternSegments } from "./paths.ts";

export interface Rule extends RuleSettings {
  name: string;
  pattern: string[];
  /** Each of `key`, split into the parts that it joins. */
  identities: string[][];
}

export interface Site {
  host: string;
  origin?: URL;
  rules: Rule[];
}

function prepare({ host, origin, rules }: SiteSettings): Site {
  return {
    host,
    origin: origin === undefined ? undefined : new URL(origin),
    rules: rules.map((rule) => ({
      ...rule,
      name: ruleName(rule),
      pattern: patternSegments(rule.path),
      identities: rule.key.map((identity) => identity.split("+")),
    })),
  };
}

const byHost = memo((sites: SiteSettings[]) => new Map(sites.map((site) => [site.host, prepare(site)])));

export const findSite = (sites: SiteSettings[], hostname: string): Site | undefined =>
  byHost(sites).get(hostname.replace(/\.$/, ""));

/** Most servers answer HEAD by running the GET handler, so a rule for GET covers both. */
const coversMethod = ({ methods }: Rule, method: string): boolean =>
  !methods || methods.includes(method) || (method === "HEAD" && methods.includes("GET"));

export function matchingRules(site: Site, method: string, path: string): Rule[] {
  const readings = pathReadings(path);
  return site.rules.filter(
    (rule) => coversMethod(rule, method) && readings.some((reading) => matchesPath(rule.pattern, reading)),
  );
}
