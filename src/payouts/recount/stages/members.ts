// Applies the cases to each account's views.
import { appliedKey } from "../../cases/files.ts";
import { type AppliedCase, caseJudge } from "../../rules/applied-cases.ts";
import { accountLine } from "../lines/accounts.ts";
import { resultLabel } from "../lines/counts.ts";
import { readRecord } from "../records.ts";
import type { Stage } from "./stage.ts";

export const memberStage: Stage = {
  input: "accounts",
  shownAs: "count",
  async reduce(lines, { env, run, output }) {
    const applied = await readRecord<AppliedCase[]>(env.VIEW_LOG, appliedKey(run.id));
    const judgeAccount = caseJudge(
      applied.map((found) => ({ ...found, videos: found.videos.map(encodeURIComponent) })),
    );
    for (const line of lines) {
      const { day, views } = accountLine.decode(line);
      const judge = judgeAccount(day);
      for (const [place, country, isOwn] of views) {
        const video = day.videos[place] ?? "";
        const { status, caseId } = judge(video);
        const outcome = status === "open" || status === "rejected" ? "ring" : isOwn ? "own_view" : "payable";
        // A case's views and amount are those that would otherwise be paid.
        const wouldPay = !isOwn && !run.rules.beforePayouts;
        const result = wouldPay ? { outcome, country, caseId, withheld: status === "open" } : { outcome };
        output.counts.outcomes.add(video, resultLabel.encode(result));
      }
    }
  },
};
