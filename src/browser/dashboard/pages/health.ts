import type { Health } from "../../../health/schemas.ts";
import { get } from "../api.ts";
import { count, duration, time, words } from "../format.ts";
import { link, type Page } from "../navigation.ts";
import { el } from "../ui/dom.ts";
import { live } from "../ui/live.ts";
import { badge, card, code, columns, empty, facts, note } from "../ui/parts.ts";
import { RECOUNT_TONES } from "./recounts.ts";

const REFRESH_MS = 5000;
/** Totals are promised within two minutes, and a key spends part of that gathering them. */
const LATE_MS = 60_000;

const titled = (title: string, state: HTMLElement) => el("span", { className: "titled" }, title, state);

const unreachableCard = (title: string) =>
  card(
    titled(title, badge("Unreachable", "bad")),
    note("This figure could not be read. The Worker's log has the cause."),
  );

function backlogCard({ backlog }: Health): HTMLElement {
  if (!backlog) return unreachableCard("Backlog");
  return card(
    titled("Backlog", backlog.ageMs > LATE_MS ? badge("Behind", "warn") : badge("Keeping up", "good")),
    facts(
      ["Oldest entry", backlog.ageMs > 0 ? duration(backlog.ageMs) : "None"],
      ["Totals waiting", count(backlog.totals)],
      ["Views waiting", count(backlog.views)],
    ),
    note("What waits for D1 and R2. It is durable, and drains by itself after an outage."),
  );
}

function degradedCard({ degraded }: Health): HTMLElement {
  if (!degraded) return unreachableCard("Degraded decisions");
  return card(
    titled(
      "Degraded decisions",
      degraded.thisHour > 0 ? badge("Some this hour", "warn") : badge("None this hour", "good"),
    ),
    facts(["This hour", count(degraded.thisHour)], ["Last 24 hours", count(degraded.lastDay)]),
    note("Calls decided by a policy's ", code("onFailure"), " because the key's object did not answer."),
  );
}

function recountCard({ lastRecount, unreachable }: Health): HTMLElement {
  if (unreachable.includes("lastRecount")) return unreachableCard("Last recount");
  if (!lastRecount)
    return card(
      "Last recount",
      empty("No final recount yet", "One runs every night, or start one under ", link("Recounts", "recounts"), "."),
    );
  const { day, status, startedAt, finishedAt, error } = lastRecount;
  return card(
    titled("Last recount", badge(words(status), RECOUNT_TONES[status])),
    facts(["Day", day]),
    error !== null && el("p", { className: "alert" }, error),
    note(
      finishedAt ? `Finished ${time(finishedAt)}. ` : `Started ${time(startedAt)}. `,
      link("See all recounts", "recounts"),
    ),
  );
}

function holdsCard({ openHolds }: Health): HTMLElement {
  if (openHolds === null) return unreachableCard("Open holds");
  return card(
    titled("Open holds", badge(count(openHolds), openHolds > 0 ? "warn" : "good")),
    note(
      "Each pauses its video's public count until its verdict. ",
      link("See open holds", "holds", { status: "open" }),
    ),
  );
}

export function healthPage(): Page {
  const draw = (health: Health) => [
    columns(...[backlogCard, degradedCard, recountCard, holdsCard].map((cardOf) => cardOf(health))),
  ];
  return {
    title: "Health",
    about: el("span", {}, "A monitor can read the same figures from ", code("GET /admin/health"), "."),
    content: [live(() => get<Health>("/admin/health"), draw, REFRESH_MS).element],
  };
}
