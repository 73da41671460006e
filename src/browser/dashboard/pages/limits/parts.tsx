// Pieces that the pages about callers share.
import { duration, words } from "../../format.ts";
import { Link } from "../../navigation.tsx";
import type { Decision } from "../../replies.ts";
import { Badge } from "../../ui/parts.tsx";
import { describeKey } from "./subject.ts";

const REASONS: Record<string, string> = {
  ok: "Allowed",
  limited: "Over the limit",
  too_costly: "Costs more than the limit",
  no_credit: "Out of credit",
  shadow: "Would be refused",
  degraded: "Unknown",
};

export const reasonText = (reason: string): string => REASONS[reason] ?? words(reason);

export function DecisionBadge({ decision: { allowed, reason, retryAfterMs } }: { decision: Decision }) {
  const tone = reason === "shadow" || reason === "degraded" ? "warn" : allowed ? "good" : "bad";
  return (
    <Badge tone={tone}>
      {reasonText(reason)}
      {!!retryAfterMs && reason !== "degraded" && ` for ${duration(retryAfterMs)}`}
    </Badge>
  );
}

export function CallerLink({ stored }: { stored: string }) {
  const { title, detail } = describeKey(stored);
  return (
    <>
      <Link to="key" query={{ key: stored }}>
        {title}
      </Link>
      {detail && <small>{detail}</small>}
    </>
  );
}
