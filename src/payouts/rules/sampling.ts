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

const GLIMPSES = 64;
const FEWEST_ACCOUNTS = 5;

/** From 0 to 1, and the same on every day, so that samples of several days hold the same accounts. */
export const luckOf = (viewer: string): number => (hashKey(viewer, -2) + 1) / 2 ** 32;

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

/** One account's part in each of its audiences. */
export function* audiencesOf({ viewer, isNew, device, address, videos, seconds, plays }: AccountDay) {
  if (device) yield { key: deviceKey(device), accounts: 1, glimpses: [] };
  const luck = hashKey(viewer, -2).toString(36).padStart(7, "0");
  for (const [entry, key] of videos.entries()) {
    const stoodOut = isNew || (plays[entry] ?? 0) >= PLAYS_PER_DAY;
    const glimpse = `${luck}.${Number(stoodOut)}.${Math.floor((seconds[entry] ?? 0) / 60)}.${address.slice(-5)}`;
    yield { key, accounts: 1, glimpses: [glimpse] } satisfies Audience;
  }
}

/** How many of some values equal another. Empty ones do not count. */
const repeated = (values: string[]): number =>
  [...Map.groupBy(values, String)].reduce((all, [value, { length }]) => all + (value && length > 1 ? length : 0), 0);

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
