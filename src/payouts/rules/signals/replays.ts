import type { Signal } from "./signal.ts";

export const PLAYS_PER_DAY = 6;

/** The account played most of its targets again and again in a day. A fan does that with one favourite. */
export const replays: Signal = (accounts, targets) =>
  accounts.filter((account) => {
    const plays = account.plays.filter((_, entry) => targets.has(account.videos[entry] ?? -1));
    return 2 * plays.filter((count) => count >= PLAYS_PER_DAY).length > plays.length;
  });
