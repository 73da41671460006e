import type { Env } from "../../platform/runtime/env.ts";
import { markUnassigned, readShares } from "../ledger/owners-store.ts";
import { rateFinder } from "../ledger/pricing.ts";
import { readRateCard } from "../ledger/terms-store.ts";
import { type StoredCount, sliceBytesOf } from "../recount/results-store.ts";
import type { Run } from "../recount/run.ts";
import type { Key } from "../tables/keys.ts";
import { openTables, type Row, readSlice } from "../tables/table.ts";
import { type Amount, priceVideo } from "./amounts.ts";
import type { Attempt } from "./plan.ts";
import { type StagedCase, stageCases } from "./postings-store.ts";

/** Shared videos have a row for each holder, so a slice of them may have to end early. */
const MOST_AMOUNTS = 50_000;

/** Prices the next slice of a run's videos, and stages its cases' sums as the posting's part `part`. */
export async function priceSlice(env: Env, run: Run, attempt: Attempt, after: Key, part: number) {
  const tables = await openTables(env.VIEW_LOG, [attempt.counts]);
  let { rows, next } = await readSlice<StoredCount[]>(env.VIEW_LOG, tables, { after }, sliceBytesOf(run));
  const countsOf = new Map(rows.map(([[video = ""], [counts = []]]) => [video, counts]));
  const rateOf = rateFinder(await readRateCard(env.DB, attempt.terms.rateCard));

  const amounts: Row<Amount>[] = [];
  const cases = new Map<string, StagedCase>();
  const unassigned: string[] = [];
  let lacksRate = false;
  for await (const some of readShares(env.DB, run.day, attempt.terms.owners, countsOf.keys())) {
    for (const [video, shares] of some) {
      const priced = priceVideo(video, countsOf.get(video) ?? [], shares, rateOf);
      amounts.push(...priced.amounts);
      lacksRate ||= priced.lacksRate;
      if (!shares) unassigned.push(video);
      for (const { caseId, views, micros } of priced.cases) {
        const [, viewsSoFar = 0, microsSoFar = 0] = cases.get(caseId) ?? [];
        cases.set(caseId, [caseId, viewsSoFar + views, microsSoFar + micros]);
      }
    }
    if (amounts.length >= MOST_AMOUNTS) {
      next = [some.at(-1)?.[0] ?? ""];
      break;
    }
  }
  await stageCases(env.DB, attempt.posting, part, [...cases.values()]);
  if (attempt.pays && !attempt.obstacle) await markUnassigned(env.DB, run.day, unassigned);
  return { amounts, lacksRate, next };
}
