import type { KeyTotals } from "../../../hits/schemas.ts";
import { get, type Query } from "../api.ts";
import { daysAgo } from "../format.ts";
import { link, type Page } from "../navigation.ts";
import { actions, field, input, search } from "../ui/controls.ts";
import { live } from "../ui/live.ts";
import { bar, card, code, columns, empty, type Tone, table } from "../ui/parts.ts";

/** Keys send their totals this often, and a ranking reads the whole day. */
const REFRESH_MS = 30_000;
const RANKINGS = ["hits", "denied", "shadowed"] as const;

function ranking(title: string, keys: KeyTotals[], by: (typeof RANKINGS)[number], heading: string, tone: Tone) {
  const most = keys[0]?.[by] ?? 0;
  const rows = table(
    title,
    keys,
    ["Key", ({ key }) => link(key, "key", { key })],
    ["", (row) => bar(row[by], most, tone), "share"],
    [heading, (row) => row[by], "number"],
    ["Allowed", ({ allowed }) => allowed, "number"],
  );
  return keys.length > 0 && card(title, rows);
}

function draw([busiest = [], refused = [], shadowed = []]: KeyTotals[][]) {
  const noTraffic = empty(
    "No traffic on this day",
    "Call ",
    code("POST /hits"),
    " or ",
    code("POST /limit"),
    ", or run ",
    code("npm run demo"),
    ". Totals arrive within two minutes.",
  );
  const noRefusals = empty(
    "Nothing was refused",
    "Keys that run out of budget appear here. Set the limits under ",
    link("Configuration", "config"),
    ".",
  );
  return [
    columns(
      ranking("Busiest keys", busiest, "hits", "Hits", "good") || card("Busiest keys", noTraffic),
      ranking("Most refused keys", refused, "denied", "Refused", "bad") || card("Most refused keys", noRefusals),
      ranking("Refused only in shadow mode", shadowed, "shadowed", "Would be refused", "warn"),
    ),
  ];
}

export function keysPage({ day }: Query): Page {
  const load = () =>
    Promise.all(RANKINGS.map(async (by) => (await get<{ keys: KeyTotals[] }>("/admin/keys", { by, day })).keys));
  return {
    title: "Keys",
    about: "The top 50 of one UTC day.",
    controls: actions(
      search("Show", "keys", field("Day", input("day", day ?? daysAgo(0), { type: "date" }))),
      search("Open", "key", field("Any key", input("key", "", { required: true }))),
    ),
    content: [live(load, draw, REFRESH_MS).element],
  };
}
