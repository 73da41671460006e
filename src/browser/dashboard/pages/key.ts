import type { ConfigDocument } from "../../../config/schema.ts";
import type { Decision } from "../../../core/decision.ts";
import type { HitCount, KeyTotals } from "../../../hits/schemas.ts";
import { get, post, type Query } from "../api.ts";
import { count, duration, words } from "../format.ts";
import { go, type Page } from "../navigation.ts";
import { secondsChart } from "../ui/chart.ts";
import { action, actions, field, form, select } from "../ui/controls.ts";
import { el } from "../ui/dom.ts";
import { live } from "../ui/live.ts";
import { badge, bar, card, code, note, stats, table } from "../ui/parts.ts";

const LIVE_MS = 2000;
const TOTALS_MS = 30_000;

/** A gate's key starts with its site and rule, possibly cut short, and the rule names the policy. */
function likelyPolicy(key: string, { sites }: ConfigDocument): string {
  const label = /^gate:(.*):[^:]*$/s.exec(key)?.[1];
  const rules = sites.flatMap(({ host, rules }) =>
    rules.map(({ name, path, policy }) => ({ start: `${host} ${name ?? `${path} `}`, policy })),
  );
  const rule =
    label &&
    (rules.find(({ start }) => start === label) ??
      rules.find(({ start }) => start.startsWith(label) || label.startsWith(start)));
  return rule ? rule.policy : "default";
}

function drawBudget(policy: string, { allowed, reason, retryAfterMs, limits }: Decision) {
  const verdict = badge(
    reason === "ok" ? "Allowed" : words(reason),
    reason === "ok" ? "good" : allowed ? "warn" : "bad",
  );
  return [
    el(
      "p",
      {},
      "Its next call under ",
      code(policy),
      ": ",
      verdict,
      !!retryAfterMs && ` for ${duration(retryAfterMs)}`,
    ),
    limits.length > 0 &&
      table(
        "Budget",
        limits,
        ["Limit", ({ name }) => name],
        ["Window", ({ windowMs }) => duration(windowMs)],
        ["", ({ remaining, limit }) => bar(remaining, limit), "share"],
        ["Remaining", ({ remaining, limit }) => `${count(remaining)} of ${count(limit)}`, "number"],
        ["Whole again", ({ resetMs }) => (resetMs > 0 ? `in ${duration(resetMs)}` : "now"), "number"],
      ),
  ];
}

function budget(key: string, asked: Query[string], config: ConfigDocument) {
  const policy = asked ?? likelyPolicy(key, config);
  const standing = live(
    () => post<Decision>("/limit/peek", { key, policy }),
    (decision) => drawBudget(policy, decision),
    LIVE_MS,
  );
  const names = Object.keys(config.policies).map((name): [string, string] => [name, name]);
  const reset = async (named?: string) => {
    await post("/limit/reset", { key, policy: named });
    await standing.refresh();
  };
  return [
    actions(
      form("Show", [field("Policy", select("policy", policy, names))], (values) => go("key", { key, ...values })),
      action("Reset this policy", () => reset(policy)),
      action("Reset all limits", () => reset()),
    ),
    standing.element,
    note("Limits that a caller sends inline are not listed. Resetting all limits clears them too."),
  ];
}

const drawTotals = ({ hits, allowed, denied, shadowed }: KeyTotals) => [
  stats(
    ["Hits", count(hits), "all time"],
    ["Allowed", count(allowed), "all time"],
    ["Refused", count(denied), "at least"],
    ["Shadowed", count(shadowed), "would have been refused"],
  ),
];

export function keyPage({ key, policy }: Query): Page {
  const name = key ?? "";
  const chart = secondsChart("Hits");
  const recent = live(
    () => get<HitCount>("/hits", { key, series: "true" }),
    ({ series = [] }) => [chart(series)],
    LIVE_MS,
  );
  return {
    title: name,
    about: "The chart and the budget are live. Totals are up to two minutes behind.",
    content: [
      live(() => get<KeyTotals>("/totals", { key }), drawTotals, TOTALS_MS).element,
      card("Hits a second", recent.element),
      card(
        "Budget",
        live(
          () => get<ConfigDocument>("/admin/config"),
          (config) => budget(name, policy, config),
        ).element,
      ),
    ],
  };
}
