import type { DayHold } from "../../views/d1/final-store.ts";
import type { LoggedView } from "../../views/log-line.ts";
import type { DropReason } from "../reasons.ts";

/** What had been found out about a day's traffic when its run began. */
export interface Findings {
  /** In the order that they opened. */
  holds: DayHold[];
  bots: string[];
}

/** Prepares once, and then gives each view its reason for being dropped, if it has one. */
export type ViewRule = (findings: Findings) => (view: LoggedView) => DropReason | undefined;

/** A view that passed the rules above, as the rules about one viewer's day see it. */
export interface Watch {
  video: string;
  /** Since the day began. */
  atMs: number;
  /** The watch time that its token asked for. */
  watchMs: number;
  /** Itself, and the repeats in its hour that have been dropped so far. */
  plays: number;
}
