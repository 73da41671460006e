// The last two passes, which only add up.
import { settleAddress } from "../../rules/address-cap.ts";
import { Counts, WHOLE_DAY } from "../output.ts";
import { writeResults } from "../results-store.ts";
import { type Stage, sumCounts } from "./stage.ts";

/** Keys are `address:hour:video`. */
export const addressStage: Stage = {
  input: "addresses",
  shownAs: "count",
  combine: sumCounts,
  reduce(lines, { run, output }) {
    const outcomes = output.counts("outcomes");
    for (const [key, , views] of Counts.of(lines)) {
      const video = key.slice(key.lastIndexOf(":") + 1);
      for (const [outcome, count] of settleAddress(views, run.rules)) outcomes.add(video, outcome, count);
    }
  },
};

export const videoStage: Stage = {
  input: "outcomes",
  shownAs: "count",
  queries: true,
  combine: sumCounts,
  async reduce(lines, { env, run }) {
    const counts = Counts.of(lines.splice(0));
    const real = run.rules.beforePayouts ? "before_payouts" : "payable";
    function* rows(): Generator<[string, string, number]> {
      for (const [video, outcome, views] of counts) {
        yield [video === WHOLE_DAY ? "" : decodeURIComponent(video), outcome === "payable" ? real : outcome, views];
      }
    }
    await writeResults(env.DB, run, rows());
  },
};
