import type { Recount } from "../../../payouts/schemas.ts";
import { get, post, type Query } from "../api.ts";
import { count, daysAgo, time, words } from "../format.ts";
import { go, type Page, pager } from "../navigation.ts";
import { field, form, input } from "../ui/controls.ts";
import { el } from "../ui/dom.ts";
import { live } from "../ui/live.ts";
import { badge, card, empty, facts, note, type Tone } from "../ui/parts.ts";

const REFRESH_MS = 3000;

export const RECOUNT_TONES: Record<Recount["status"], Tone> = { running: "warn", complete: "good", failed: "bad" };

const STAGES: Record<Recount["progress"]["stage"], string> = {
  plan: "Listing the log",
  shuffle: "Sorting views by viewer",
  rings: "Looking for rings",
  count: "Counting",
  post: "Posting to the ledger",
  done: "Finishing",
};

const UNPAID: Record<NonNullable<Recount["unpaidBecause"]>, string> = {
  no_rate: "This run paid nothing, because there was no rate. Set payouts.microsPerView, and recount the day.",
  other_currency:
    "This run paid nothing, because payouts.currency is not the ledger's. Restore it, and recount the day.",
};

function progressOf({ day, progress: { stage, done, total } }: Recount) {
  const stages = Object.keys(STAGES);
  const [index, max] = [stages.indexOf(stage), stages.length - 1];
  return [
    el("progress", { max, value: index + (total > 0 ? done / total : 0), ariaLabel: `Recount of ${day}` }),
    note(STAGES[stage], total > 0 && `: ${count(done)} of ${count(total)} tasks`),
  ];
}

function resultOf({ logged, payable, dropped, superseded, unpaidBecause }: Recount) {
  const reasons = Object.entries(dropped).map(([reason, views]): [string, string, string] => [
    words(reason),
    count(views),
    "not paid",
  ]);
  return [
    facts(["Logged", count(logged)], ["Payable", count(payable)], ...reasons),
    unpaidBecause && el("p", { className: "alert" }, UNPAID[unpaidBecause]),
    superseded && note("A newer run of this day posted first, so the ledger has that run's figures."),
  ];
}

function recountCard(recount: Recount): HTMLElement {
  const { day, status, final, trigger, startedAt, error } = recount;
  const started = el("small", {}, `${trigger === "cron" ? "Nightly, started" : "Started"} ${time(startedAt)}`);
  return card(
    el(
      "span",
      { className: "titled" },
      day,
      badge(words(status), RECOUNT_TONES[status]),
      badge(final ? "Final" : "Preview", "plain"),
      started,
    ),
    ...(status === "running" ? progressOf(recount) : []),
    ...(status === "complete" ? resultOf(recount) : []),
    status === "failed" &&
      el("p", { className: "alert" }, `${error ?? "It stopped."} It is safe to recount the day again.`),
  );
}

export function recountsPage({ cursor }: Query): Page {
  const none = empty(
    "No recounts yet",
    "One runs every night. To see a day's payable views now, choose the day above.",
  );
  const list = live(
    () => get<{ recounts: Recount[]; cursor?: string }>("/admin/recounts", { cursor }),
    (page) => [page.recounts.length === 0 && none, ...page.recounts.map(recountCard), pager(page.cursor)],
    REFRESH_MS,
  );
  const start = async ({ day }: Query) => {
    await post("/admin/recounts", { day });
    if (cursor) go("recounts");
    else await list.refresh();
  };
  return {
    title: "Recounts",
    about: "A recount is final from 02:00 UTC on the next day. Before that it is a preview, and changes nothing.",
    controls: form("Recount", [field("Day", input("day", daysAgo(1), { type: "date", required: true }))], start),
    content: [list.element],
  };
}
