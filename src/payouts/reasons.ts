/**
 * Why a logged view is not paid, in the order that the recount asks. A view has the first reason that fits.
 * The names are stored in the ledger, so they can never change.
 */
export const DROP_REASONS = [
  "repeated_token",
  "rejected_burst",
  "open_hold",
  "bot",
  "ring",
  "repeat_in_hour",
  "viewer_cap",
  "address_cap",
  "own_view",
  "anonymous_unpaid",
  "before_payouts",
] as const;
export type DropReason = (typeof DROP_REASONS)[number];

/** Views by reason. A reason with none is left out. */
export type Dropped = Partial<Record<DropReason, number>>;

/** Real views that earn nothing. They stay in the public count. */
export const MERELY_UNPAID: readonly DropReason[] = ["own_view", "anonymous_unpaid", "before_payouts"];
