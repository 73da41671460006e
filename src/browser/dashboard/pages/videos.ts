import type { TopVideo } from "../../../views/schemas.ts";
import { get, type Query } from "../api.ts";
import { daysAgo } from "../format.ts";
import { link, type Page } from "../navigation.ts";
import { actions, field, input, search } from "../ui/controls.ts";
import { el } from "../ui/dom.ts";
import { live } from "../ui/live.ts";
import { bar, card, code, empty, table } from "../ui/parts.ts";

const REFRESH_MS = 15_000;

function draw({ videos }: { videos: TopVideo[] }) {
  const [busiest] = videos;
  if (!busiest) {
    const snippet = `<script src="${location.origin}/player.js" defer></script>\n<video data-tallygate="VIDEO_ID" src="…" controls></video>`;
    return [
      empty("No views on this day", "Run ", code("npm run demo"), ", or add this to a page and watch for 30 seconds."),
      el("pre", {}, snippet),
    ];
  }
  return [
    table(
      "Busiest videos",
      videos,
      ["Video", ({ video }) => link(video, "video", { id: video })],
      ["Creator", ({ creator }) => creator ?? "—"],
      ["", ({ received }) => bar(received, busiest.received), "share"],
      ["Reports", ({ received }) => received, "number"],
      ["Repeats and bots", ({ received, accepted }) => received - accepted, "number"],
    ),
  ];
}

export function videosPage({ day }: Query): Page {
  return {
    title: "Videos",
    about: "The top 50 of one UTC day.",
    controls: actions(
      search("Show", "videos", field("Day", input("day", day ?? daysAgo(0), { type: "date" }))),
      search("Open", "video", field("Any video", input("id", "", { required: true }))),
    ),
    content: [
      card(
        "Busiest videos",
        live(() => get<{ videos: TopVideo[] }>("/admin/videos", { day }), draw, REFRESH_MS).element,
      ),
    ],
  };
}
