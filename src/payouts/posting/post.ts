// Takes a run's counts to the ledger, in steps whose size does not grow with the day:
//
//   post → merge counts → open → (read the old ledger → merge) → price → merge amounts → stage → commit → publish
//
// Nothing shows before the commit. If the day or its month has changed by then, the run opens another attempt.
import type { Env } from "../../platform/runtime/env.ts";
import { logEvent } from "../../platform/runtime/log.ts";
import { DAY_TOTALS, listCounts, readOutcomes, sliceBytesOf } from "../recount/results-store.ts";
import type { PlannedRun, Run } from "../recount/run.ts";
import { completeRun, reportPosting } from "../recount/runs-store.ts";
import { workPrefix } from "../recount/work-files.ts";
import type { Key } from "../tables/keys.ts";
import { continueMerge, type Merge, startMerge } from "../tables/merge.ts";
import { type Row, writeTable } from "../tables/table.ts";
import type { Amount } from "./amounts.ts";
import { readOldAmounts } from "./old-ledger.ts";
import { type Attempt, planAttempt, type Result, takenAmountsOf } from "./plan.ts";
import { commitPosting, readDayState } from "./postings-store.ts";
import { priceSlice } from "./price.ts";
import { publishSlice } from "./publish.ts";
import { type Staging, stageSlice } from "./stage.ts";

/** Each failed attempt means that another run posted the day, or that a month closed. */
const MOST_ATTEMPTS = 20;

/** Writes a table for each slice, to be merged afterwards. */
interface Gathering {
  attempt: Attempt;
  after: Key;
  tables: string[];
}

interface Phases {
  post: object;
  "merge-counts": { merge: Merge };
  open: { result: Result; attempts: number };
  "read-old": Gathering;
  "merge-old": { attempt: Attempt; merge: Merge };
  price: Gathering;
  "merge-amounts": { attempt: Attempt; merge: Merge };
  stage: { attempt: Attempt; staging: Staging };
  commit: { attempt: Attempt; staging: Staging | null };
  publish: { result: Result; sequence: number };
}

export type PostingState<Name extends keyof Phases = keyof Phases> = { [N in Name]: { phase: N } & Phases[N] }[Name];

export const FIRST_STATE: PostingState = { phase: "post" };

/** The folder of the tables that a run leaves for good, if it posts. */
export const ledgerPrefix = (runId: string): string => `ledger/${runId}/`;

function mergeInto(run: Run, name: string, tables: string[]): Merge {
  const work = `${workPrefix(run.id)}${name}-merge/`;
  return startMerge(tables, run.final ? `${ledgerPrefix(run.id)}${name}/` : work, work);
}

async function gather(env: Env, run: Run, name: string, { attempt, tables }: Gathering, rows: Row<Amount>[]) {
  const table = `${workPrefix(run.id)}${name}-${attempt.number}/${tables.length}.json`;
  return [...tables, await writeTable(env.VIEW_LOG, rows, { name: table, sliceBytes: sliceBytesOf(run) })];
}

const pricing = (attempt: Attempt): PostingState => ({ phase: "price", attempt, after: DAY_TOTALS, tables: [] });

async function complete(env: Env, run: Run, { outcomes }: Result, superseded = false): Promise<null> {
  await completeRun(env.DB, run, { outcomes, superseded }, Date.now());
  logEvent("recount_finished", { recount: run.id, day: run.day, final: run.final, ...outcomes });
  return null;
}

const PHASES: {
  [Name in keyof Phases]: (env: Env, run: PlannedRun, state: PostingState<Name>) => Promise<PostingState | null>;
} = {
  async post(env, run) {
    return { phase: "merge-counts", merge: mergeInto(run, "counts", await listCounts(env.VIEW_LOG, run)) };
  },

  async "merge-counts"(env, run, state) {
    const merged = await continueMerge(env.VIEW_LOG, state.merge, sliceBytesOf(run));
    if (typeof merged !== "string") return { ...state, merge: merged };
    const result = { counts: merged, outcomes: await readOutcomes(env.VIEW_LOG, merged) };
    return run.final ? { phase: "open", result, attempts: 0 } : complete(env, run, result);
  },

  async open(env, run, { result, attempts }) {
    const before = await readDayState(env.DB, run);
    if (before.run > run.number || before.logExpired) return complete(env, run, result, true);
    if (before.rewritten) throw new Error("An erasure rewrote the day's log during the run. Recount it afterwards.");
    if (attempts === MOST_ATTEMPTS) throw new Error("The ledger kept changing during the run. Recount the day.");
    const attempt = await planAttempt(env.DB, run, result, attempts, before);
    const onlyOldLedger = attempt.keptTerms !== null && before.amounts === null;
    return onlyOldLedger ? { phase: "read-old", attempt, after: [], tables: [] } : pricing(attempt);
  },

  async "read-old"(env, run, state) {
    const { attempt, after } = state;
    const { rows, next } = await readOldAmounts(env.DB, run.day, after);
    const tables = await gather(env, run, "old", state, rows);
    if (next) return { ...state, after: next, tables };
    return { phase: "merge-old", attempt, merge: mergeInto(run, `old-${attempt.number}`, tables) };
  },

  async "merge-old"(env, run, state) {
    const merged = await continueMerge(env.VIEW_LOG, state.merge, sliceBytesOf(run));
    return typeof merged === "string"
      ? pricing({ ...state.attempt, paidAmounts: merged })
      : { ...state, merge: merged };
  },

  async price(env, run, state) {
    const { amounts, lacksRate, next } = await priceSlice(env, run, state.attempt, state.after, state.tables.length);
    const attempt: Attempt = lacksRate ? { ...state.attempt, obstacle: "no_rate" } : state.attempt;
    const tables = await gather(env, run, "amounts", state, attempt.pays && !attempt.obstacle ? amounts : []);
    if (next) return { ...state, attempt, after: next, tables };
    if (attempt.obstacle) return { phase: "commit", attempt, staging: null };
    return { phase: "merge-amounts", attempt, merge: mergeInto(run, `amounts-${attempt.number}`, tables) };
  },

  async "merge-amounts"(env, run, state) {
    const merged = await continueMerge(env.VIEW_LOG, state.merge, sliceBytesOf(run));
    if (typeof merged !== "string") return { ...state, merge: merged };
    const staging = { amounts: merged, after: [], parts: 0, changed: false, unassignedViews: 0 };
    return { phase: "stage", attempt: state.attempt, staging };
  },

  async stage(env, run, { attempt, staging }) {
    const { staged, next } = await stageSlice(env, run, attempt, staging);
    return { phase: next ? "stage" : "commit", attempt, staging: staged };
  },

  async commit(env, run, { attempt, staging }) {
    const { posting, before, closings, counts, outcomes, month, terms, keptTerms, pays } = attempt;
    // A restatement replaces a day's terms even while it has no views, since an import can still bring some.
    const setsTerms = pays || (run.restate && keptTerms !== null);
    const takenAmounts = takenAmountsOf(attempt, run.day);
    const commit = {
      posting,
      before,
      closings,
      counts,
      outcomes,
      unpaidBecause: pays ? attempt.obstacle : null,
      rateCard: terms.rateCard,
      terms: staging && setsTerms ? terms : keptTerms,
      amounts: staging?.amounts ?? null,
      entries: staging?.changed
        ? { month, currency: terms.currency, takenAmounts, unassignedViews: staging.unassignedViews }
        : null,
    };
    const sequence = await commitPosting(env.DB, commit, Date.now());
    const result = { counts, outcomes };
    return sequence === null
      ? { phase: "open", result, attempts: attempt.number + 1 }
      : { phase: "publish", result, sequence };
  },

  async publish(env, run, state) {
    return (await publishSlice(env, state.sequence)) ? complete(env, run, state.result) : state;
  },
};

/** Takes one step, and returns null after the last. A run that has been failed meanwhile goes no further. */
export async function advancePosting<Name extends keyof Phases>(env: Env, run: PlannedRun, state: PostingState<Name>) {
  const isRunning = await reportPosting(env.DB, run, Date.now());
  // A run that has committed can be shown as complete before it has published.
  const mayHaveCommitted = state.phase === "commit" || state.phase === "publish";
  return isRunning || mayHaveCommitted ? PHASES[state.phase](env, run, state) : null;
}
