import type { CaseStatus, SignalName, Verdict } from "../cases/schemas.ts";

/** What each signal does to a case. Honest crowds can show those that open it, so a person has to decide. */
export const STATUS_BY_SIGNAL = {
  same_videos: "noted",
  new_accounts: "open",
  lockstep: "open",
  few_addresses: "open",
  shared_device: "rejected",
  replays: "rejected",
} as const satisfies Record<SignalName, CaseStatus>;

/** A verdict outranks any evidence. Without one, the gravest signal decides. */
export function statusOf(signals: SignalName[], verdict: Verdict | null): CaseStatus {
  if (verdict) return verdict === "release" ? "released" : "rejected";
  const statuses = signals.map((signal) => STATUS_BY_SIGNAL[signal]);
  return (["rejected", "open"] as const).find((status) => statuses.includes(status)) ?? "noted";
}

const BY_GRAVITY: CaseStatus[] = ["noted", "released", "open", "rejected"];
export const gravityOf = (status: CaseStatus): number => BY_GRAVITY.indexOf(status);
