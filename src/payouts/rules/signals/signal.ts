import type { Account, Targets } from "../groups/week.ts";

/** Picks those of `accounts` that show a signal in their views of `targets`. `others` belong to no group. */
export type Signal = (accounts: Account[], targets: Targets, others: Account[]) => Account[];
