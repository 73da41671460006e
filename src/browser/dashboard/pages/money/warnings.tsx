// What a statement waits for, in words that name no route, with the way to mend it.
import { listed, plural } from "../../format.ts";
import { Link } from "../../navigation.tsx";
import type { Statement, Warning } from "../../replies.ts";
import { Notice } from "../../ui/parts.tsx";
import { RecountDays } from "./recount-days.tsx";

export function warningText({ code, detail, days = [] }: Warning, { unassignedViews }: Statement): string {
  const texts: Partial<Record<Warning["code"], string>> = {
    unassigned_views: `Videos with no creator have ${plural(unassignedViews, "payable view")}. Nobody is paid for those until you name one.`,
    stale_recount: `A recount is needed: a creator, bot, verdict or import has changed since the last one of ${listed(days)}.`,
    open_cases: "Open cases withhold pay until you give a verdict.",
    rate_missing: `The views of ${listed(days)} were counted, but had no rate in this month's currency. Set one, and then recount.`,
  };
  return texts[code] ?? detail;
}

const REMEDIES: Partial<Record<Warning["code"], [to: string, text: string]>> = {
  unassigned_views: ["catalogue", "Name creators"],
  open_cases: ["cases", "Review the cases"],
  rate_missing: ["rates", "Set a rate"],
};

export function WarningNotice({ warning, statement }: { warning: Warning; statement: Statement }) {
  const { code, days } = warning;
  const [to, text] = REMEDIES[code] ?? [];
  const action = (
    <>
      {to && <Link to={to}>{text}</Link>}
      {days && <RecountDays days={days} withOptions={code === "stale_recount"} />}
    </>
  );
  return (
    <Notice tone="warn" action={action}>
      {warningText(warning, statement)}
    </Notice>
  );
}

export const UncountedDays = ({ days }: { days: string[] }) =>
  days.length > 0 && (
    <Notice tone="warn" action={<RecountDays days={days} />}>
      The views of {listed(days)} have not all had a final recount, so they are not in this statement yet.
    </Notice>
  );
