import type { Outcome } from "../reasons.ts";
import type { RuleSettings } from "../schemas.ts";

/** Settles the anonymous views that one address gave one video in one clock hour. */
export function settleAddress(views: number, rules: RuleSettings): [Outcome, number][] {
  const real = Math.min(views, rules.anonymousPerAddress);
  return [
    [rules.anonymousPaid ? "payable" : "anonymous_unpaid", real],
    ["address_cap", views - real],
  ];
}
