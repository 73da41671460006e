// The last two passes, which only add up.
import { settleAddress } from "../../rules/address-cap.ts";
import { Counts, WHOLE_DAY } from "../output.ts";
import { type Count, writeCounts } from "../results-store.ts";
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
  async reduce(lines, { env, run, output }) {
    const counts = Counts.of(lines.splice(0));
    const real = run.rules.beforePayouts ? "before_payouts" : "payable";
    function* rows(): Generator<Count> {
      for (const [video, outcome, views] of counts) {
        yield {
          video: video === WHOLE_DAY ? "" : decodeURIComponent(video),
          outcome: outcome === "payable" ? real : outcome,
          country: "",
          caseId: "",
          withheld: false,
          views,
        };
      }
    }
    await writeCounts(env, run, output.taskId, rows());
  },
};
