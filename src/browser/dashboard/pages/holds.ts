import type { HoldDetail } from "../../../views/schemas.ts";
import { get, post, type Query } from "../api.ts";
import { count, percent, time, words } from "../format.ts";
import { link, type Page, pager } from "../navigation.ts";
import { action, actions, field, input, search, select } from "../ui/controls.ts";
import { el } from "../ui/dom.ts";
import { type Live, live } from "../ui/live.ts";
import { badge, card, empty, facts, note, type Tone } from "../ui/parts.ts";

const REFRESH_MS = 5000;

const TONES: Record<HoldDetail["status"], Tone> = { open: "warn", released: "good", rejected: "bad" };

const REASONS: Record<NonNullable<HoldDetail["reason"]>, string> = {
  burst: "Nothing showed an honest cause, so the checker rejected the suspect views.",
  small_crowd: "The burst ended small, as a lecture hall would, so the checker released it.",
  broad_rise: "Other networks rose with this one, so the checker released it.",
  operator: "An operator gave the verdict",
};

function outcome({ reason, decidedAt }: HoldDetail): string {
  if (!reason) return "The video's public count is paused until there is a verdict.";
  return decidedAt ? `${REASONS[reason]} at ${time(decidedAt)}.` : REASONS[reason];
}

function holdCard(hold: HoldDetail, refresh: () => Promise<void>): HTMLElement {
  const { id, video, status, network, prefixes, evidence } = hold;
  const verdictButton = (verdict: string, className: string) => {
    const decide = () => post(`/admin/holds/${encodeURIComponent(id)}`, { verdict }).then(refresh);
    return action(words(verdict), decide, { className, ariaLabel: `${words(verdict)} hold ${id} on ${video}` });
  };
  return card(
    el(
      "span",
      { className: "titled" },
      link(video, "video", { id: video }),
      badge(words(status), TONES[status]),
      el("small", {}, `Opened ${time(hold.openedAt)}`),
    ),
    facts(
      ["Suspect views", count(hold.views), `${count(evidence.alreadyShown)} more were already public`],
      ["Network", network, hold.wholeNetworkFrom ? "all of it" : `${prefixes.length} of its prefixes`],
      ["Its views a minute", count(evidence.viewsPerMinute), `of ${count(evidence.totalPerMinute)} in all`],
      [
        "Its share",
        percent(evidence.viewsPerMinute / evidence.totalPerMinute),
        `usually ${percent(evidence.usualShare)}`,
      ],
      ["Usual views a minute", count(Math.round(evidence.usualPerMinute)), "from all networks"],
    ),
    note(
      `It covers views from ${time(hold.from)}${hold.until ? ` to ${time(hold.until)}` : ", and the burst goes on"}. `,
      outcome(hold),
    ),
    actions(
      status !== "released" && verdictButton("release", ""),
      status !== "rejected" && verdictButton("reject", "danger"),
    ),
  );
}

export function holdsPage({ video, status, cursor }: Query): Page {
  const none =
    video || status
      ? empty("No holds match", "Widen the filter, or ", link("see all holds", "holds"), ".")
      : empty(
          "No holds",
          "One opens when a video's views jump, mostly from one network. There is nothing to do until then.",
        );
  const list: Live = live(
    () => get<{ holds: HoldDetail[]; cursor?: string }>("/admin/holds", { video, status, cursor }),
    (page) => [
      page.holds.length === 0 && none,
      ...page.holds.map((hold) => holdCard(hold, () => list.refresh())),
      pager(page.cursor),
    ],
    REFRESH_MS,
  );
  const statuses = Object.keys(TONES).map((name): [string, string] => [name, words(name)]);
  return {
    title: "Holds",
    about: "Suspected bursts, newest first. Released views become public, and leave the count only at a final recount.",
    controls: search(
      "Filter",
      "holds",
      field("Video", input("video", video)),
      field("Status", select("status", status, [["", "Any"], ...statuses])),
    ),
    content: [list.element],
  };
}
