// Closes a month at the total that the operator saw, and at no other.
import { ApiError, get, path, send } from "../../api.ts";
import { listed, payable, plural } from "../../format.ts";
import { isSame } from "../../json.ts";
import type { Statement } from "../../replies.ts";
import { Store, useStore } from "../../store.ts";
import { ask } from "../../ui/dialog.tsx";
import { Actions, Facts, Figure, Notice } from "../../ui/parts.tsx";
import { RecountDays } from "./recount-days.tsx";
import { monthName } from "./statements.tsx";
import { warningText } from "./warnings.tsx";

/** The first page of an unfiltered statement, which has the month's totals. */
type WholeStatement = Statement & Required<Pick<Statement, "totals">>;

/** `waitingDays` are those that the server last named as the reason why the month cannot close. */
function Summary({ shown, waitingDays }: { shown: Store<WholeStatement>; waitingDays: Store<string[]> }) {
  const [statement, days] = [useStore(shown), useStore(waitingDays)];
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
      {warnings.map((warning) => (
        <Notice key={warning.code} tone="warn">
          {warningText(warning, statement)}
        </Notice>
      ))}
      <p>Its amounts become final, and it cannot be reopened. Later corrections go to the next open month.</p>
      {days.length > 0 && (
        <Actions>
          <RecountDays days={days} />
        </Actions>
      )}
    </>
  );
}

export async function closeMonth(month: string): Promise<void> {
  const read = () => get<WholeStatement>(path`/admin/payouts/${month}`);
  const shown = new Store(await read());
  const waitingDays = new Store<string[]>([]);

  /** Shows the latest figures, and refuses if they are not the ones that were accepted. */
  async function requireUnchanged(): Promise<void> {
    const [accepted, latest] = [shown.value, await read()];
    shown.set(latest);
    if (accepted.totals.payMinorUnits === latest.totals.payMinorUnits && isSame(accepted.warnings, latest.warnings))
      return;
    const total = payable(accepted.totals.payMinorUnits, accepted);
    throw new Error(`Not closed: the statement changed while this was open. It was ${total}. Check the figures above.`);
  }

  async function explain(error: unknown): Promise<never> {
    const { code, days } = error instanceof ApiError ? error.problem : {};
    if (code === "statement_changed") await requireUnchanged();
    waitingDays.set(code === "recount_missing" && days ? days : []);
    if (!days) throw error;
    throw new Error(
      `Not closed: the views of ${listed(days)} still need ${code === "rate_missing" ? "a rate, and then a recount" : "a final recount"}.`,
    );
  }

  await ask({
    title: `Close ${monthName(month)}?`,
    verb: "Close for good",
    look: "danger",
    body: <Summary shown={shown} waitingDays={waitingDays} />,
    async run() {
      await requireUnchanged();
      await send("POST", path`/admin/payouts/${month}/close`, {
        expectPayMinorUnits: shown.value.totals.payMinorUnits,
      }).catch(explain);
      return `Closed ${monthName(month)}. Its payments file is ready.`;
    },
  });
}
