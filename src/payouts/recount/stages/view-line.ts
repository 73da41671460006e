// A view between stages: `viewer time video kind watchMs address`. The time is padded, so lines sort by it.
import { WATCH_MS } from "../../../platform/bounds/views.ts";
import type { LoggedView } from "../../../views/log-line.ts";
import { isByNewcomer } from "../../rules/rings/audiences.ts";
import type { Watch } from "../../rules/rule.ts";

export const ANONYMOUS = "a";
export const ESTABLISHED = "e";
export const NEWCOMER = "n";
/** A new account's view that has been dropped already. It goes on only to show which videos the account watched. */
export const WITNESS = "w";

/** Its video is percent-encoded, as in all work lines. */
export interface WorkView extends Watch {
  line: string;
  kind: string;
  /** Only an anonymous view has one. */
  address: string;
}

export function viewFields(view: LoggedView, dayStartMs: number, dropped: boolean): string[] {
  const atMs = Date.parse(view.at);
  const newcomer = dropped ? WITNESS : NEWCOMER;
  return [
    view.viewer,
    String(atMs - dayStartMs).padStart(8, "0"),
    encodeURIComponent(view.video),
    view.anonymous ? ANONYMOUS : isByNewcomer(view, atMs) ? newcomer : ESTABLISHED,
    view.watchMs === undefined ? "" : String(view.watchMs),
    view.anonymous ? (view.address ?? view.viewer) : "",
  ];
}

export function parseView(line: string): WorkView {
  const [, time, video = "", kind = "", watchMs, address = ""] = line.split(" ");
  return { line, atMs: Number(time), video, kind, watchMs: Number(watchMs) || WATCH_MS, address };
}

export function videoOf(line: string): string {
  const start = line.indexOf(" ", line.indexOf(" ") + 1) + 1;
  return line.slice(start, line.indexOf(" ", start));
}
