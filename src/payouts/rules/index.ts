import type { LoggedView } from "../../views/log-line.ts";
import type { DropReason } from "../reasons.ts";
import { botRule } from "./bots.ts";
import { burstRule } from "./bursts.ts";
import type { Findings, ViewRule } from "./rule.ts";

/** Recorded with each run. It rises when a release changes what any rule decides. */
export const RULES_VERSION = 2;

/** The rules that judge a view by itself. The first to give a reason has the view. */
const VIEW_RULES: ViewRule[] = [burstRule, botRule];

export function viewJudge(findings: Findings): (view: LoggedView) => DropReason | undefined {
  const judges = VIEW_RULES.map((rule) => rule(findings));
  return (view) => {
    for (const judge of judges) {
      const reason = judge(view);
      if (reason) return reason;
    }
    return undefined;
  };
}
