import type { Algorithm } from "./algorithm.ts";

export interface BalanceState {
  atMs: number;
  /** Negative when a settle charged more than was left. */
  credit: number;
  /** The credit just after the latest grant. Decisions give it as the limit. */
  toppedUpTo: number;
}

const capacityOf = ({ credit, toppedUpTo }: BalanceState): number => Math.max(0, credit, toppedUpTo);
const used = (state: BalanceState): number => capacityOf(state) - state.credit;
const spend = (state: BalanceState, cost: number): BalanceState => ({ ...state, credit: state.credit - cost });

/** Prepaid credit. It starts at 0, and only grants, charges and refunds change it. */
export const balance: Algorithm<BalanceState> = {
  kind: "balance",
  capacity: (_, state) => (state ? capacityOf(state) : 0),
  start: (atMs) => ({ atMs, credit: 0, toppedUpTo: 0 }),
  advance: (state, _, nowMs) => ({ ...state, atMs: nowMs }),
  used,
  waitMs: (state, _, level) => (used(state) <= level ? 0 : Number.POSITIVE_INFINITY),
  keepMs: ({ credit }) => (credit === 0 ? 0 : Number.POSITIVE_INFINITY),
  spend: (state, _, cost) => spend(state, cost),
  amend: (state, _, __, change) => spend(state, change),
};

export const topUp = ({ atMs, credit }: BalanceState, amount: number): BalanceState => ({
  atMs,
  credit: credit + amount,
  toppedUpTo: credit + amount,
});
