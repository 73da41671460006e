import { D1_BATCH_BYTES } from "../../platform/bounds/delivery.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { sum } from "../../platform/sum.ts";
import { batches } from "../batches.ts";
import { ownerOnDay } from "../ledger/owners-store.ts";
import type { Outcome } from "../reasons.ts";
import type { PlannedRun, Run } from "./run.ts";

/** Stands in for an outcome on the one row, with no video, that has the number of lines read from the log. */
export const LINES_READ = "read";

export type Outcomes = Partial<Record<Outcome, number>>;

/** Views that the last stage found to be alike. */
export interface Count {
  video: string;
  outcome: string;
  /** Empty if the log has none. */
  country: string;
  /** The fraud case that the views belong to, or empty. */
  caseId: string;
  /** They would be paid if their case were not open. */
  withheld: boolean;
  views: number;
}

/** Stores one task's counts. Doing it again changes nothing. */
export async function writeCounts(env: Env, run: PlannedRun, _taskId: string, counts: Iterable<Count>): Promise<void> {
  const byOutcome = Map.groupBy(counts, ({ video, outcome }) => `${outcome} ${video}`);
  const rows = Array.from(byOutcome.values(), (alike): [string, string, number] => {
    return [alike[0]?.video ?? "", alike[0]?.outcome ?? "", sum(alike, ({ views }) => views)];
  });
  await writeResults(env.DB, run, rows);
}

/** Gathers rows for posting, each with the video's creator. A row that is written again is passed over. */
export async function writeResults(
  db: D1Database,
  run: PlannedRun,
  rows: Iterable<[video: string, outcome: string, views: number]>,
): Promise<void> {
  const insert = db.prepare(`
    INSERT INTO recount_results
    SELECT ?1, value ->> 0, value ->> 1, COALESCE(${ownerOnDay("?2", "value ->> 0", "?3")}, ''), value ->> 2
    FROM json_each(?4) WHERE EXISTS (SELECT 1 FROM recounts WHERE run = ?1 AND status = 'running')
    ON CONFLICT DO NOTHING`);
  for (const some of batches(rows, ([video]) => video.length + 24, D1_BATCH_BYTES / 2)) {
    await insert.bind(run.number, run.day, run.ownersRevision, JSON.stringify(some)).run();
  }
}

/** The run's views by outcome. Throws unless each line that it read has exactly one. */
export async function readOutcomes(db: D1Database, run: Run): Promise<Outcomes> {
  const query = db.prepare("SELECT outcome, SUM(views) AS views FROM recount_results WHERE run = ? GROUP BY outcome");
  const { results } = await query.bind(run.number).all<{ outcome: string; views: number }>();
  const { [LINES_READ]: read = 0, ...outcomes } = Object.fromEntries(results.map((row) => [row.outcome, row.views]));
  const settled = sum(Object.values(outcomes), (views) => views);
  if (settled !== read) throw new Error(`The run read ${read} views but settled ${settled}, so it posts nothing.`);
  return outcomes;
}

export async function deleteResults(db: D1Database, runNumber: number): Promise<void> {
  await db.prepare("DELETE FROM recount_results WHERE run = ?").bind(runNumber).run();
}
