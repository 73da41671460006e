import type { Statement } from "../../../payouts/schemas.ts";
import { get, post, type Query, request } from "../api.ts";
import { amount, count, time } from "../format.ts";
import { link, type Page, pager } from "../navigation.ts";
import { action, actions, confirmed, field, input, search } from "../ui/controls.ts";
import { el } from "../ui/dom.ts";
import { type Live, live } from "../ui/live.ts";
import { card, empty, stats, table } from "../ui/parts.ts";

const MICRO_DIGITS = 6;
/** A file holds every row of the month, and may be large. */
const DOWNLOAD_TIMEOUT_MS = 600_000;

const pathOf = (month: string): string => `/admin/payouts/${encodeURIComponent(month)}`;

/** A link cannot carry the key, so the file is fetched and then saved. */
async function download(path: string, name: string): Promise<void> {
  const response = await request("GET", `${path}?format=csv`, { timeoutMs: DOWNLOAD_TIMEOUT_MS });
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIMEOUT_MS);
}

async function close(month: string): Promise<void> {
  const consequence =
    "Its amounts become final, and it cannot be reopened. Later corrections go to the next open month.";
  if (await confirmed(`Close ${month}?`, consequence, "Close for good")) await post(`${pathOf(month)}/close`);
}

function creatorsTable({ creators, currency, minorUnitDigits }: Statement): HTMLElement {
  const money = (micros: number) => amount(micros, MICRO_DIGITS, minorUnitDigits);
  return table(
    "Creators",
    creators,
    ["Creator", ({ creator }) => creator],
    ["Views", ({ views }) => views, "number"],
    ["Earned", ({ micros }) => money(micros), "number"],
    ["Of that, corrections", ({ adjustmentMicros }) => money(adjustmentMicros), "number"],
    ["Carried in", ({ carriedInMicros }) => money(carriedInMicros), "number"],
    [`To pay, ${currency}`, ({ payMinorUnits }) => el("strong", {}, amount(payMinorUnits, minorUnitDigits)), "number"],
    ["Carried out", ({ carriedOutMicros }) => money(carriedOutMicros), "number"],
  );
}

function summary({ closedAt, creators, currency, minorUnitDigits, unassignedViews }: Statement, isWhole: boolean) {
  const toPay = creators.reduce((sum, row) => sum + BigInt(row.payMinorUnits), 0n);
  const scope = isWhole ? "all creators" : "only the rows shown";
  return stats(
    ["State", closedAt ? "Closed" : "Open", closedAt ? time(closedAt) : "amounts can still change"],
    ["To pay", `${amount(toPay, minorUnitDigits)} ${currency}`, scope],
    ["Paid views", count(creators.reduce((sum, { views }) => sum + views, 0)), scope],
    ["Unassigned views", count(unassignedViews), "of videos with no creator"],
  );
}

export function statementPage({ month, creator, cursor }: Query): Page {
  const none = creator
    ? empty(
        "This creator has no row in this month",
        "Check the id, or ",
        link("see all creators", "statement", { month }),
        ".",
      )
    : empty(
        "Nobody has earned anything in this month",
        "Earnings need a rate, videos with a creator, and a final ",
        link("recount", "recounts"),
        ".",
      );
  const draw = (statement: Statement) => {
    const path = pathOf(statement.month);
    return [
      summary(statement, !(creator || cursor || statement.cursor)),
      actions(
        action("Download CSV", () => download(path, `payouts-${statement.month}.csv`), { className: "primary" }),
        action("Download CSV by video", () => download(`${path}/videos`, `videos-${statement.month}.csv`)),
        !statement.closed &&
          action("Close month", () => close(statement.month).then(() => view.refresh()), { className: "danger" }),
      ),
      card("Creators", statement.creators.length > 0 ? creatorsTable(statement) : none, pager(statement.cursor)),
    ];
  };
  const view: Live = live(() => get<Statement>(pathOf(month ?? ""), { creator, cursor }), draw);
  return {
    title: `Statement for ${month}`,
    about: "Fractions and debts are carried to the next month.",
    controls: search(
      "Find",
      "statement",
      input("month", month, { type: "hidden" }),
      field("Creator", input("creator", creator)),
    ),
    content: [view.element],
  };
}
