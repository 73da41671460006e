// A ring is found in three moves: videos with many new accounts, groups of those that share them, and the members.
import { DAY_MS } from "../../../platform/time.ts";
import type { LoggedView } from "../../../views/log-line.ts";

const NEW_ACCOUNT_MS = 7 * DAY_MS;

/** The signed-in accounts that watched a video in the day. One of unknown age counts as established. */
export interface Audience {
  newcomers: number;
  established: number;
}

export const isByNewcomer = ({ accountCreatedAt }: LoggedView, atMs: number): boolean =>
  accountCreatedAt !== undefined && atMs - Date.parse(accountCreatedAt) < NEW_ACCOUNT_MS;

/** Members may skip most of a ring's targets, so a target can have far fewer viewers than the ring has accounts. */
export const couldBeTarget = ({ newcomers }: Audience, ringAccounts: number): boolean =>
  newcomers >= 0.15 * ringAccounts;

export const establishedPerNewcomer = ({ newcomers, established }: Audience): number => established / newcomers;

export const isWatchedAcrossSite = ({ established }: Audience, establishedAccounts: number): boolean =>
  established > 0 && established >= 0.05 * establishedAccounts;

/** Watched across the site, and by enough established accounts to say so. New accounts can be expected to find it. */
export const isPopular = (audience: Audience, establishedAccounts: number, ringAccounts: number): boolean =>
  isWatchedAcrossSite(audience, establishedAccounts) &&
  audience.established >= Math.min(audience.newcomers, ringAccounts) / 2;
