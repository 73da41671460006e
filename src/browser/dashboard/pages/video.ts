import type { Breakdown, VideoDetail } from "../../../views/schemas.ts";
import { get, type Query } from "../api.ts";
import { count, duration, percent } from "../format.ts";
import { link, type Page } from "../navigation.ts";
import { secondsChart } from "../ui/chart.ts";
import { live } from "../ui/live.ts";
import { bar, card, stats, type Tone, table } from "../ui/parts.ts";

const LIVE_MS = 2000;

type Line = [name: string, why: string, figure: keyof Breakdown | "carriedViews", sign: 1 | -1, tone: Tone];

/** Each line but the last is one term of the sum that gives the last. */
const LINES: Line[] = [
  ["Reports", "Arrived with a good token", "received", 1, "plain"],
  ["Repeats", "The viewer had already counted in that hour", "repeats", -1, "plain"],
  ["Bots", "The user agent declared a bot", "bots", -1, "plain"],
  ["Pending", "Waiting a few seconds for the burst checker", "pending", -1, "warn"],
  ["Held", "Waiting for an open hold's verdict", "held", -1, "warn"],
  ["Rejected", "Part of a burst that was rejected", "rejected", -1, "bad"],
  ["Corrected", "Added or taken away by final recounts", "corrected", 1, "plain"],
  ["Carried over", "Counted before Tallygate", "carriedViews", 1, "plain"],
  ["Public count", "What viewers see", "views", 1, "good"],
];

function breakdown(detail: VideoDetail): HTMLElement {
  const most = Math.max(...LINES.map(([, , figure]) => Math.abs(detail[figure])));
  const element = table(
    "Why views did or did not count",
    LINES,
    ["Views", ([name]) => name],
    ["Why", ([, why]) => why],
    ["", ([, , figure, , tone]) => bar(Math.abs(detail[figure]), most, tone), "share"],
    ["Count", ([, , figure, sign]) => sign * detail[figure] || 0, "number"],
  );
  element.classList.add("sum");
  return element;
}

export function videoPage({ id }: Query): Page {
  const chart = secondsChart("Accepted views");
  const draw = (detail: VideoDetail) => {
    const { views, received, held, rejected, creator, durationMs, shards, series } = detail;
    return [
      stats(
        ["Public count", count(views), `from ${count(received)} reports`],
        [
          "Held or rejected",
          count(held + rejected),
          received > 0 && `${percent((held + rejected) / received)} of reports`,
        ],
        [
          "Creator",
          creator ?? "None",
          creator === null
            ? "Set one with PUT /admin/videos/:video"
            : durationMs !== null && `${duration(durationMs)} long`,
        ],
        ["Shards", count(shards), shards > 1 ? "split by viewer" : "not split"],
      ),
      card("Accepted views a second", chart(series)),
      card("Why views did or did not count", breakdown(detail)),
    ];
  };
  return {
    title: id ?? "",
    about: "Live. A view reaches the public count within 20 seconds, unless it is held.",
    controls: link("Holds on this video", "holds", { video: id }),
    content: [live(() => get<VideoDetail>(`/admin/videos/${encodeURIComponent(id ?? "")}`), draw, LIVE_MS).element],
  };
}
