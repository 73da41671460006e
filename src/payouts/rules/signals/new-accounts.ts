import { DAY_MS } from "../../../platform/time.ts";
import type { LoggedView } from "../../../views/log-line.ts";
import type { Signal } from "./signal.ts";

/** An account of unknown age counts as old. */
export const isByNewAccount = ({ accountCreatedAt }: LoggedView, atMs: number): boolean =>
  accountCreatedAt !== undefined && atMs - Date.parse(accountCreatedAt) < 7 * DAY_MS;

export const newAccounts: Signal = (accounts) => accounts.filter(({ isNew }) => isNew);
