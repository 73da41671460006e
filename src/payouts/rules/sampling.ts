// A search holds its accounts in memory, so of a large day it gets a sample. The sample favours the audiences that look
// like a ring's, and each account in it stands for those that were left out (priority sampling).
import { hashKey } from "../hash.ts";
import type { AccountDay } from "./groups/week.ts";
import { PLAYS_PER_DAY } from "./signals/replays.ts";
import { ACCOUNTS_PER_DEVICE } from "./signals/shared-device.ts";

/** The accounts of one video or device on one day. */
export interface Audience {
  key: string;
  accounts: number;
  /** What a few of them showed, as `luck.stoodOut.minute.address`. They sort by luck, so the first are a fair draw. */
  glimpses: string[];
}

/** No round of a shuffle has this seed, so luck has nothing to do with an account's task. */
const LUCK_SEED = -2;
const GLIMPSES = 64;
const FEWEST_ACCOUNTS = 5;

/** From 0 to 1, and the same on every day, so that samples of several days hold the same accounts. */
export const luckOf = (viewer: string): number => (hashKey(viewer, LUCK_SEED) + 1) / 2 ** 32;

const deviceKey = (device: string): string => `device:${device}`;

/** Adds up audiences by key. The result does not depend on how they were divided. */
export function mergeAudiences(parts: Iterable<Audience>): Audience[] {
  const byKey = new Map<string, Audience>();
  for (const part of parts) {
    const known = byKey.get(part.key);
    if (!known) byKey.set(part.key, part);
    else {
      known.accounts += part.accounts;
      known.glimpses.push(...part.glimpses);
    }
  }
  for (const audience of byKey.values())
    if (audience.glimpses.length > GLIMPSES) audience.glimpses = audience.glimpses.sort().slice(0, GLIMPSES);
  return [...byKey.values()];
}

/** The audiences of some accounts' videos and devices. */
export function audiencesOf(days: AccountDay[]): Audience[] {
  const byKey = new Map<string, Audience>();
  function join(key: string): string[] {
    const audience = byKey.get(key) ?? { key, accounts: 0, glimpses: [] };
    if (audience.accounts++ === 0) byKey.set(key, audience);
    return audience.glimpses;
  }
  const byLuck = days.map((day) => ({ day, luck: hashKey(day.viewer, LUCK_SEED) })).sort((a, b) => a.luck - b.luck);
  for (const { day, luck } of byLuck) {
    if (day.device) join(deviceKey(day.device));
    const [order, address] = [luck.toString(36).padStart(7, "0"), day.address.slice(-5)];
    day.videos.forEach((video, entry) => {
      const glimpses = join(video);
      if (glimpses.length === GLIMPSES) return;
      const stoodOut = day.isNew || (day.plays[entry] ?? 0) >= PLAYS_PER_DAY;
      glimpses.push(`${order}.${Number(stoodOut)}.${Math.floor((day.seconds[entry] ?? 0) / 60)}.${address}`);
    });
  }
  return [...byKey.values()];
}

/** How many of some values equal another. Empty ones do not count. */
function repeated(values: string[]): number {
  const sorted = values.filter(Boolean).sort();
  return sorted.filter((value, place) => value === sorted[place - 1] || value === sorted[place + 1]).length;
}

/** From 0 to 1: the share of an audience that is new or replays, or shares a minute or an address, whichever is most. */
export function suspicionOf({ key, accounts, glimpses }: Audience): number {
  if (key.startsWith(deviceKey(""))) return accounts >= ACCOUNTS_PER_DEVICE ? 1 : 0;
  if (accounts < FEWEST_ACCOUNTS) return 0;
  const fields = glimpses.map((glimpse) => glimpse.split("."));
  const column = (place: number): string[] => fields.map((row) => row[place] ?? "");
  const stoodOut = column(1).filter((flag) => flag === "1").length;
  return Math.max(stoodOut, repeated(column(2)), repeated(column(3))) / (glimpses.length + FEWEST_ACCOUNTS);
}

/**
 * How many times likelier an audience's accounts are to be sampled. A wholly suspect audience gets as many places as
 * the whole day does by luck alone, whatever its size, so a large one cannot crowd out a small one.
 */
export const boostOf = (suspicion: number, accounts: number, dayAccounts: number): number =>
  1 + Math.round((suspicion ** 4 * dayAccounts) / accounts);

export function bestBoost({ device, videos }: AccountDay, boosts: ReadonlyMap<string, number>): number {
  return videos.reduce((best, video) => Math.max(best, boosts.get(video) ?? 1), boosts.get(deviceKey(device)) ?? 1);
}

/** A sample holds the accounts whose luck, divided by their boost, is within `cutoff`. This is what each stands for. */
export const weightOf = (boost: number, cutoff: number): number => Math.max(1, 1 / (cutoff * boost));
