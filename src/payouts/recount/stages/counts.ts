// The last passes, which only add up.
import { capAddress } from "../../rules/address-cap.ts";
import { WHOLE_DAY } from "../lines/codec.ts";
import { Counts, hourKey, resultLabel, sumCounts } from "../lines/counts.ts";
import { type Count, writeCounts } from "../results-store.ts";
import type { Stage } from "./stage.ts";

/** Of a video's views past a viewer's cap, the first is `viewer_cap`. All are repeats if the hour kept an earlier one. */
export const excessStage: Stage = {
  input: "excess",
  shownAs: "count",
  combine: sumCounts,
  reduce(lines, { output }) {
    const counts = Counts.of(lines);
    for (const [key, label, views] of counts) {
      if (label !== "excess") continue;
      const { video } = hourKey.decode(key);
      const capped = counts.get(key, "kept") > 0 ? 0 : 1;
      output.counts.outcomes.add(video, "viewer_cap", capped);
      output.counts.outcomes.add(video, "repeat_in_hour", views - capped);
    }
  },
};

/** Anonymous views are labelled by country. Where one address has several, they fill its cap in alphabetical order. */
export const addressStage: Stage = {
  input: "addresses",
  shownAs: "count",
  combine: sumCounts,
  reduce(lines, { run, output }) {
    const before = new Map<string, number>();
    const countries = Map.groupBy(Counts.of(lines.splice(0)), ([, country]) => country);
    for (const country of [...countries.keys()].sort()) {
      for (const [key, , views] of countries.get(country) ?? []) {
        for (const [outcome, count] of capAddress(views, before.get(key) ?? 0, run.rules)) {
          const label = resultLabel.encode(outcome === "payable" ? { outcome, country } : { outcome });
          output.counts.outcomes.add(hourKey.decode(key).video, label, count);
        }
        before.set(key, (before.get(key) ?? 0) + views);
      }
    }
  },
};

export const videoStage: Stage = {
  input: "outcomes",
  shownAs: "count",
  combine: sumCounts,
  async reduce(lines, { env, run, output }) {
    const counts = Counts.of(lines.splice(0));
    function* rows(): Generator<Count> {
      for (const [video, label, views] of counts) {
        const result = resultLabel.decode(label);
        if (result.outcome === "payable" && run.rules.beforePayouts) result.outcome = "before_payouts";
        yield { video: video === WHOLE_DAY ? "" : decodeURIComponent(video), ...result, views };
      }
    }
    await writeCounts(env, run, output.taskId, rows());
  },
};
