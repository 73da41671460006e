import type { Env } from "../../platform/runtime/env.ts";
import { sliceBytesOf } from "../recount/results-store.ts";
import type { Run } from "../recount/run.ts";
import type { Key } from "../tables/keys.ts";
import { openTables, readSlice } from "../tables/table.ts";
import { type Amount, changeOf, NOBODY } from "./amounts.ts";
import { type Attempt, takenAmountsOf } from "./plan.ts";
import { type StagedEntry, stageEntries } from "./postings-store.ts";

/** How far a posting's entries have been staged. */
export interface Staging {
  amounts: string;
  after: Key;
  parts: number;
  /** Some video's figures differ from what the day has paid so far. */
  changed: boolean;
  unassignedViews: number;
}

const payableIn = (amount: Amount | undefined): number => amount?.[2].payable ?? 0;

/** Stages an entry for each creator whose amounts, in the next slice, differ from what the day has paid so far. */
export async function stageSlice(env: Env, run: Run, attempt: Attempt, staging: Staging) {
  const names = [staging.amounts, attempt.paidAmounts, takenAmountsOf(attempt, run.day)];
  const tables = await openTables(env.VIEW_LOG, names);
  const { rows, next } = await readSlice<Amount>(env.VIEW_LOG, tables, { after: staging.after }, sliceBytesOf(run));

  let { changed, unassignedViews } = staging;
  const entries = new Map<string, StagedEntry>();
  for (const [[creator = NOBODY], [now, paid, taken]] of rows) {
    const change = changeOf(now, paid);
    changed ||= change !== null;
    if (creator === NOBODY) unassignedViews += Math.max(0, payableIn(now) - payableIn(taken));
    else if (change) {
      const [, views = 0, micros = 0, withheld = 0] = entries.get(creator) ?? [];
      const { payable = 0 } = change.outcomes;
      entries.set(creator, [creator, views + payable, micros + change.micros, withheld + change.withheldMicros]);
    }
  }
  await stageEntries(env.DB, attempt.month, attempt.posting, staging.parts, [...entries.values()]);
  return { staged: { ...staging, after: next ?? [], parts: staging.parts + 1, changed, unassignedViews }, next };
}
