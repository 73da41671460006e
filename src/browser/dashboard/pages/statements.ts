import type { MonthSummary } from "../../../payouts/schemas.ts";
import { get } from "../api.ts";
import { time } from "../format.ts";
import { link, type Page } from "../navigation.ts";
import { field, input, search } from "../ui/controls.ts";
import { live } from "../ui/live.ts";
import { badge, card, code, empty, table } from "../ui/parts.ts";

function draw({ months }: { months: MonthSummary[] }) {
  return [
    table(
      "Months",
      months,
      ["Month", ({ month }) => link(month, "statement", { month })],
      ["State", ({ closed }) => (closed ? badge("Closed", "good") : badge("Open", "warn"))],
      ["Closed at", ({ closedAt }) => (closedAt ? time(closedAt) : "—")],
    ),
    // The present month is always listed.
    months.length === 1 &&
      empty(
        "No earlier months",
        "Earnings need ",
        code("payouts.microsPerView"),
        " under ",
        link("Configuration", "config"),
        ", and a final ",
        link("recount", "recounts"),
        ".",
      ),
  ];
}

export function statementsPage(): Page {
  return {
    title: "Statements",
    about: "What each creator earned, from final recounts. Pay a month once it is closed.",
    controls: search(
      "Open",
      "statement",
      field("Any month", input("month", "", { required: true, placeholder: "YYYY-MM" })),
    ),
    content: [card("Months", live(() => get<{ months: MonthSummary[] }>("/admin/payouts"), draw).element)],
  };
}
