// Lines are `token reason view`, where the reason is what the view's own rules found.
import type { LoggedView } from "../../../views/log-line.ts";
import type { DropReason } from "../../reasons.ts";
import type { Output } from "../output.ts";
import { keyOf, type Stage } from "./stage.ts";
import { parseView, videoOf, viewFields, WITNESS } from "./view-line.ts";

/** It sorts after every reason, so a token that was dropped anywhere is dropped. */
const NO_REASON = "~";

export const tokenLine = (view: LoggedView, dayStartMs: number, reason: DropReason | undefined): string =>
  [view.id, reason ?? NO_REASON, ...viewFields(view, dayStartMs, reason !== undefined)].join(" ");

const afterKey = (line: string): string => line.slice(line.indexOf(" ") + 1);

/** Keeps the line of each token that sorts first, so that the choice does not depend on the order of the log. */
function dropRepeatedTokens(lines: string[], output: Output): string[] {
  const outcomes = output.counts("outcomes");
  const first = new Map<string, string>();
  for (const line of lines) {
    const token = keyOf(line);
    const other = first.get(token);
    const isFirst = other === undefined || line < other;
    const repeat = isFirst ? other : line;
    if (isFirst) first.set(token, line);
    if (repeat !== undefined) outcomes.add(videoOf(afterKey(afterKey(repeat))), "repeated_token");
  }
  return [...first.values()];
}

export const tokenStage: Stage = {
  input: "tokens",
  shownAs: "shuffle",
  combine: dropRepeatedTokens,
  reduce(lines, { output }) {
    const viewers = output.lines("viewers");
    for (const line of dropRepeatedTokens(lines, output)) {
      const judged = afterKey(line);
      const view = afterKey(judged);
      if (judged.startsWith(NO_REASON)) {
        viewers.push(view);
        continue;
      }
      const { video, kind } = parseView(view);
      output.counts("outcomes").add(video, keyOf(judged));
      if (kind === WITNESS) viewers.push(view);
    }
  },
};
