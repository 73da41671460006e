import { CONFIG_MAX_AGE_MS } from "../platform/bounds.ts";
import { hourOf } from "../platform/time.ts";
import { hourExpiryMs } from "./hourly-set.ts";
import type { CounterSettings } from "./settings.ts";

/** A stripe count that a key had, whose objects may hold live hits and ids until `untilMs`. */
export interface FormerStripes {
  key: string;
  stripes: number;
  untilMs: number;
}

export const stripesOf = (counters: CounterSettings, key: string): number =>
  (Object.hasOwn(counters, key) ? counters[key]?.stripes : undefined) ?? 1;

/** The former counts after a change of configuration. */
export function retireStripes(
  former: FormerStripes[],
  before: CounterSettings,
  after: CounterSettings,
  nowMs: number,
): FormerStripes[] {
  const untilMs = hourExpiryMs(hourOf(nowMs + CONFIG_MAX_AGE_MS));
  const retired = Object.keys({ ...before, ...after })
    .map((key) => ({ key, stripes: stripesOf(before, key), untilMs }))
    .filter(({ key, stripes }) => stripes !== stripesOf(after, key));
  const live = [...former.filter((entry) => entry.untilMs > nowMs), ...retired];
  return [...new Map(live.map((entry) => [`${entry.stripes}:${entry.key}`, entry])).values()];
}

export const formerStripesOf = (former: FormerStripes[], key: string, nowMs: number): number[] =>
  former.filter((entry) => entry.key === key && entry.untilMs > nowMs).map((entry) => entry.stripes);

/** The same hashed id always lands on the same stripe. The first digits are left to pick the set's page. */
export const stripeOf = (member: string, stripes: number): number => Number.parseInt(member.slice(-8), 16) % stripes;
