// Closes a month at the total that the operator saw, and at no other.
import { ApiError, get, path, send } from "../../api.ts";
import { amount, plural } from "../../format.ts";
import { isSame } from "../../json.ts";
import { Link } from "../../navigation.tsx";
import type { Statement } from "../../replies.ts";
import { Store, useStore } from "../../store.ts";
import { ask } from "../../ui/dialog.tsx";
import { Facts, Figure, Notice } from "../../ui/parts.tsx";
import { RecountDays } from "./recount-days.tsx";
import { monthName } from "./statements.tsx";

/** Where a warning is mended, if not by a recount. */
const REMEDIES: Record<string, [to: string, text: string]> = {
  unassigned_views: ["catalogue", "Name creators"],
  open_cases: ["cases", "Review the cases"],
  rate_missing: ["rates", "Set a rate"],
};

export const payable = (
  minorUnits: number,
  { minorUnitDigits, currency }: Pick<Statement, "minorUnitDigits" | "currency">,
): string => `${amount(minorUnits, minorUnitDigits)} ${currency}`;

export const Warnings = ({ warnings }: Pick<Statement, "warnings">) => (
  <>
    {warnings.map(({ code, detail, days }) => {
      const [to, text] = REMEDIES[code] ?? [];
      return (
        <Notice
          key={code}
          tone="warn"
          action={
            <>
              {to && <Link to={to}>{text}</Link>}
              {!!days?.length && <RecountDays days={days} />}
            </>
          }
        >
          {detail}
        </Notice>
      );
    })}
  </>
);

/** Only the first page of an unfiltered statement has the month's totals. */
export type WholeStatement = Statement & Required<Pick<Statement, "totals">>;

export const readWholeStatement = (month: string) => get<WholeStatement>(path`/admin/payouts/${month}`);

function Summary({ shown }: { shown: Store<WholeStatement> }) {
  const statement = useStore(shown);
  const { totals, warnings } = statement;
  return (
    <>
      <Facts>
        <Figure
          label="To pay"
          value={payable(totals.payMinorUnits, statement)}
          hint={`over ${plural(totals.creators, "creator")}`}
        />
        <Figure label="Paid views" value={totals.views} />
      </Facts>
      {warnings.map(({ code, detail }) => (
        <Notice key={code} tone="warn">
          {detail}
        </Notice>
      ))}
      <p>Its amounts become final, and it cannot be reopened. Later corrections go to the next open month.</p>
    </>
  );
}

export async function closeMonth(month: string): Promise<void> {
  const read = () => readWholeStatement(month);
  const shown = new Store(await read());
  /** Shows the latest figures, and refuses if they are not the ones that were accepted. */
  async function requireUnchanged(): Promise<void> {
    const [accepted, latest] = [shown.value, await read()];
    shown.set(latest);
    if (accepted.totals.payMinorUnits === latest.totals.payMinorUnits && isSame(accepted.warnings, latest.warnings))
      return;
    throw new Error(
      `Not closed: the statement changed while this was open. It was ${payable(accepted.totals.payMinorUnits, accepted)}. Check the figures above before you close it.`,
    );
  }
  await ask({
    title: `Close ${monthName(month)}?`,
    verb: "Close for good",
    look: "danger",
    body: <Summary shown={shown} />,
    async run() {
      await requireUnchanged();
      try {
        await send("POST", path`/admin/payouts/${month}/close`, {
          expectPayMinorUnits: shown.value.totals.payMinorUnits,
        });
      } catch (error) {
        if (error instanceof ApiError && error.problem.code === "statement_changed") await requireUnchanged();
        throw error;
      }
      return `Closed ${monthName(month)}. Its payments file is ready.`;
    },
  });
}
