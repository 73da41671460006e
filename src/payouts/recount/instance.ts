import type { Env } from "../../platform/runtime/env.ts";
import { logEvent, logFault } from "../../platform/runtime/log.ts";
import { postStatements } from "../ledger/post.ts";
import { planRun } from "./inputs.ts";
import { planCost } from "./planner.ts";
import { readOutcomes } from "./results-store.ts";
import type { InstanceParams, Run, Steps } from "./run.ts";
import { completeStatement, completeUnchanged, failRun, reportProgress } from "./runs-store.ts";
import { type Perform, Scheduler } from "./scheduler.ts";
import { STAGE_NAMES, STAGES } from "./stages/index.ts";
import { performTask } from "./tasks.ts";
import { tidyRun } from "./tidy.ts";

async function post(env: Env, run: Run): Promise<void> {
  await reportProgress(env.DB, run, Date.now(), { stage: "post" });
  const outcomes = await readOutcomes(env.DB, run);
  const complete = completeStatement(env.DB, run, outcomes, Date.now());
  await env.DB.batch([...(run.final ? postStatements(env.DB, run) : []), complete]);
  logEvent("recount_finished", { recount: run.id, day: run.day, final: run.final, ...outcomes });
}

async function recount(env: Env, asked: Run, steps: Steps, perform: Perform): Promise<void> {
  const { run, pages, logDigest } = await planRun(env, asked, steps);
  if (logDigest === run.unlessLogDigest) return steps.do("unchanged", () => completeUnchanged(env.DB, run, Date.now()));

  const scheduler = new Scheduler(env, run, run.id, steps, perform);
  await scheduler.place(pages);
  for (const stage of STAGE_NAMES) {
    const shuffle = { stage, folder: STAGES[stage].input, round: 0 };
    await scheduler.runHere([{ kind: "stage", id: stage, cost: planCost(0), shuffle }]);
  }
  await steps.do("post", () => post(env, run));
}

/** The body of the Workflow. `perform` does each task, so that a plan can also be followed without its data. */
export async function runInstance(
  env: Env,
  params: InstanceParams,
  steps: Steps,
  perform = performTask,
): Promise<void> {
  const { run } = params;
  try {
    if ("jobs" in params) await new Scheduler(env, params.run, params.instance, steps, perform).runHere(params.jobs);
    else await recount(env, run, steps, perform);
  } catch (error) {
    await steps.do("fail", async () => {
      logFault("recount_failed", error, { recount: run.id, day: run.day });
      await failRun(env.DB, run, error instanceof Error ? error.message : String(error), Date.now());
    });
    throw error;
  }
  if (!("jobs" in params)) await steps.do("tidy", () => tidyRun(env, run));
}
