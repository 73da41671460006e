// Keeps one line for each play token, and counts the views that a hold or the bot list drops.
import { keyOf } from "../lines/codec.ts";
import { tokenLine, viewLine } from "../lines/views.ts";
import type { Output } from "../output.ts";
import type { Stage } from "./stage.ts";

/** Keeps the line of each token that sorts first, so that the choice does not depend on the order of the log. */
function dropRepeatedTokens(lines: string[], { counts }: Output): string[] {
  const first = new Map<string, string>();
  for (const line of lines) {
    const token = keyOf(line);
    const other = first.get(token);
    const isFirst = other === undefined || line < other;
    const repeat = isFirst ? other : line;
    if (isFirst) first.set(token, line);
    if (repeat !== undefined) counts.outcomes.add(viewLine.videoOf(tokenLine.decode(repeat).view), "repeated_token");
  }
  return [...first.values()];
}

export const tokenStage: Stage = {
  input: "tokens",
  shownAs: "shuffle",
  combine: dropRepeatedTokens,
  reduce(lines, { output }) {
    for (const line of dropRepeatedTokens(lines, output)) {
      const { reason, view } = tokenLine.decode(line);
      if (reason) output.counts.outcomes.add(viewLine.videoOf(view), reason);
      if (!reason || !viewLine.decode(view).anonymous) output.lines.viewers.push(view);
    }
  },
};
