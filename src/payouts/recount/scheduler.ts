import { CHILDREN_AT_ONCE } from "../../platform/bounds/recount.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { sum } from "../../platform/sum.ts";
import { MINUTE_MS, SECOND_MS } from "../../platform/time.ts";
import { batches, chunks } from "../batches.ts";
import { isTask, type Job, type Task } from "./job.ts";
import { plan, planCost } from "./planner.ts";
import type { InstanceParams, PlannedRun, Steps } from "./run.ts";
import { reportProgress } from "./runs-store.ts";
import { STAGES } from "./stages/index.ts";

export type Perform = (env: Env, run: PlannedRun, task: Task) => Promise<void>;

/** Pauses between looks at children grow from the first to the longest. Together they last about six hours. */
const FIRST_PAUSE_MS = SECOND_MS / 2;
const PAUSE_GROWTH = 1.25;
const LONGEST_PAUSE_MS = 5 * MINUTE_MS;
const MOST_LOOKS = 100;

/**
 * Runs jobs as steps of one instance for as long as its subrequests last, and hands the rest to child instances.
 * Its choices depend on step results alone, so an instance that is replayed makes the same ones.
 */
export class Scheduler {
  #spent = 0;
  #children = 0;

  constructor(
    private readonly env: Env,
    private readonly run: PlannedRun,
    private readonly instance: string,
    private readonly steps: Steps,
    private readonly perform: Perform,
  ) {}

  /** Runs the jobs wherever there is room for them. */
  async place(jobs: Job[]): Promise<void> {
    const most = this.run.sizes.instanceSubrequests;
    if (this.#spent + sum(jobs, ({ cost }) => cost) <= most) return this.runHere(jobs);
    const shares = batches(jobs, ({ cost }) => cost, most);
    for (const wave of chunks(shares, CHILDREN_AT_ONCE)) await this.#delegate(wave);
  }

  async runHere(jobs: Job[]): Promise<void> {
    const { env, run, steps } = this;
    this.#spent += sum(jobs, ({ cost }) => cost);
    for (const job of jobs) {
      const stage = "shuffle" in job ? STAGES[job.shuffle.stage].shownAs : "shuffle";
      if (isTask(job)) {
        await steps.do(job.id, async () => {
          await this.perform(env, run, job);
          await reportProgress(env.DB, run, Date.now(), { stage, done: 1 });
        });
        continue;
      }
      const phases = await steps.do(job.id, async () => {
        const phases = await plan(env.VIEW_LOG, run, job);
        const planned = phases.flat().filter(isTask).length;
        if (planned > 0) await reportProgress(env.DB, run, Date.now(), { stage, planned });
        return phases;
      });
      // The estimate gives way to the jobs themselves, which are charged as they are placed.
      this.#spent += planCost(0) - job.cost;
      for (const phase of phases) if (phase.length > 0) await this.place(phase);
    }
  }

  async #delegate(shares: Job[][]): Promise<void> {
    const { env, run, steps } = this;
    const name = `children-${this.#children}`;
    const children = shares.map((jobs) => {
      const id = `${this.instance}-${this.#children++}`;
      return { id, params: { run, instance: id, jobs } satisfies InstanceParams };
    });
    await steps.do(name, async () => {
      for (const child of children) await startInstance(env, child.id, child.params);
    });

    let waiting = children.map(({ id }) => id);
    for (let look = 0; waiting.length > 0; look++) {
      if (look === MOST_LOOKS) throw new Error(`The child instance ${waiting[0]} never finished.`);
      const pauseMs = Math.round(Math.min(FIRST_PAUSE_MS * PAUSE_GROWTH ** look, LONGEST_PAUSE_MS));
      await steps.sleep(`${name}-pause-${look}`, pauseMs);
      const { finished, fault } = await steps.do(`${name}-look-${look}`, () => lookAt(env, waiting));
      if (fault) throw new Error(fault);
      waiting = waiting.slice(finished);
    }
  }
}

/** Counts the finished instances at the head of the list, which spares a subrequest for each of the others. */
async function lookAt(env: Env, ids: string[]): Promise<{ finished: number; fault?: string }> {
  for (const [finished, id] of ids.entries()) {
    const { status, error } = await (await env.RECOUNTS.get(id)).status();
    if (status === "errored" || status === "terminated")
      return { finished, fault: `The child instance ${id} ${status}. ${error?.message ?? ""}`.trim() };
    if (status !== "complete") return { finished };
  }
  return { finished: ids.length };
}

/** Safe to repeat: a second instance of one id is refused, and then the first is there. */
export async function startInstance(env: Env, id: string, params: InstanceParams): Promise<void> {
  try {
    await env.RECOUNTS.create({ id, params });
  } catch (error) {
    await env.RECOUNTS.get(id).catch(() => Promise.reject(error));
  }
}
