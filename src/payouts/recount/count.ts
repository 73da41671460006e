import type { Env } from "../../platform/runtime/env.ts";
import type { Job } from "./job.ts";
import { planCost } from "./planner.ts";
import type { PlannedRun, Steps } from "./run.ts";
import type { Scheduler } from "./scheduler.ts";
import { STAGE_NAMES, STAGES } from "./stages/index.ts";

/** Takes a day from its pages of segments to its counts by video and outcome. */
export async function countDay(_env: Env, _run: PlannedRun, _steps: Steps, scheduler: Scheduler, pages: Job[]) {
  await scheduler.place(pages);
  for (const stage of STAGE_NAMES) {
    const shuffle = { stage, folder: STAGES[stage].input, round: 0 };
    await scheduler.runHere([{ kind: "stage", id: stage, cost: planCost(0), shuffle }]);
  }
}
