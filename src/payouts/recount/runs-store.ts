import { RECOUNT_SILENCE_MS } from "../../platform/bounds/payouts.ts";
import { PAGE_QUERY_ROWS, toPage } from "../../platform/input/page.ts";
import { sum } from "../../platform/sum.ts";
import { isoTime } from "../../platform/time.ts";
import type { Recount, RecountInputs, RecountProgress } from "../schemas.ts";
import type { Outcomes } from "./results-store.ts";
import type { Run } from "./run.ts";

interface RunRow extends Pick<Recount, "id" | "day" | "status" | "error"> {
  run: number;
  final: 0 | 1;
  started_by: Recount["trigger"];
  stage: RecountProgress["stage"];
  tasks_done: number;
  tasks: number;
  inputs: string | null;
  outcomes: string;
  superseded: 0 | 1;
  unpaid_because: Recount["unpaidBecause"];
  started_ms: number;
  updated_ms: number;
}

function toRecount({ id, day, status, error, ...row }: RunRow): Recount {
  const { payable = 0, ...dropped }: Outcomes = JSON.parse(row.outcomes);
  return {
    id,
    day,
    status,
    final: row.final === 1,
    trigger: row.started_by,
    logged: payable + sum(Object.values(dropped), (views) => views),
    payable,
    dropped,
    superseded: row.superseded === 1,
    unpaidBecause: row.unpaid_because,
    progress: { stage: row.stage, done: row.tasks_done, total: row.tasks },
    inputs: JSON.parse(row.inputs ?? "null"),
    error,
    startedAt: isoTime(row.started_ms),
    updatedAt: isoTime(row.updated_ms),
    finishedAt: status === "running" ? null : isoTime(row.updated_ms),
  };
}

/** Records a run, and returns its number. */
export async function insertRun(
  db: D1Database,
  { id, day, final, trigger }: Pick<Recount, "id" | "day" | "final" | "trigger">,
  nowMs: number,
): Promise<number> {
  const insert = db.prepare(`
    INSERT INTO recounts (id, day, final, started_by, started_ms, updated_ms) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
    RETURNING run`);
  return Number(await insert.bind(id, day, Number(final), trigger, nowMs).first("run"));
}

/** A run that has ended stays as it ended. */
const update = (db: D1Database, changes: string): D1PreparedStatement =>
  db.prepare(`UPDATE recounts SET ${changes} WHERE run = ?1 AND status = 'running'`);

/** Also shows that the run is alive. A step that runs twice is counted twice, so the figures are only a guide. */
export async function reportProgress(
  db: D1Database,
  run: Run,
  nowMs: number,
  { stage, done = 0, planned = 0 }: { stage: RecountProgress["stage"]; done?: number; planned?: number },
): Promise<void> {
  const changes = "updated_ms = ?2, stage = ?3, tasks_done = MIN(tasks_done + ?4, tasks), tasks = tasks + ?5";
  await update(db, changes).bind(run.number, nowMs, stage, done, planned).run();
}

export async function recordInputs(db: D1Database, run: Run, inputs: RecountInputs): Promise<void> {
  await update(db, "inputs = ?2").bind(run.number, JSON.stringify(inputs)).run();
}

const COMPLETE = "status = 'complete', stage = 'done', tasks_done = tasks, updated_ms = ?2";

export const completeStatement = (db: D1Database, run: Run, outcomes: Outcomes, nowMs: number): D1PreparedStatement =>
  update(db, `${COMPLETE}, outcomes = ?3`).bind(run.number, nowMs, JSON.stringify(outcomes));

/** Completes a run with the figures of the one that last posted its day. */
export async function completeUnchanged(db: D1Database, run: Run, nowMs: number): Promise<void> {
  const posted = "SELECT outcomes FROM final_days JOIN recounts AS posted USING (run) WHERE final_days.day = ?3";
  await update(db, `${COMPLETE}, outcomes = (${posted})`).bind(run.number, nowMs, run.day).run();
}

export async function failRun(db: D1Database, run: Run, error: string, nowMs: number): Promise<void> {
  await update(db, "status = 'failed', updated_ms = ?2, error = ?3").bind(run.number, nowMs, error).run();
}

export async function markTidied(db: D1Database, runNumber: number): Promise<void> {
  await db.prepare("UPDATE recounts SET tidied = 1 WHERE run = ?").bind(runNumber).run();
}

/** A dead run cannot say so. Whoever reads the runs first fails the silent ones, which can then never post. */
async function selectRuns(db: D1Database, nowMs: number, clauses: string, ...values: unknown[]): Promise<RunRow[]> {
  const [, found] = await db.batch<RunRow>([
    db
      .prepare(
        "UPDATE recounts SET status = 'failed', error = ? WHERE NOT tidied AND status = 'running' AND updated_ms < ?",
      )
      .bind("The run stopped reporting progress, and posted nothing.", nowMs - RECOUNT_SILENCE_MS),
    db.prepare(`SELECT * FROM recounts ${clauses}`).bind(...values),
  ]);
  return found?.results ?? [];
}

export async function readRecount(db: D1Database, id: string, nowMs: number): Promise<Recount | undefined> {
  return (await selectRuns(db, nowMs, "WHERE id = ?", id)).map(toRecount)[0];
}

export async function readLastRecount(db: D1Database, nowMs: number): Promise<Recount | null> {
  return (await selectRuns(db, nowMs, "WHERE final ORDER BY day DESC, run DESC LIMIT 1")).map(toRecount)[0] ?? null;
}

/** Newest first, from the run numbered below `before`. */
export async function listRecounts(db: D1Database, day: string | undefined, before: number, nowMs: number) {
  const clauses = `WHERE ${day ? "day = ?1" : "?1 IS NULL"} AND run < ?2 ORDER BY run DESC LIMIT ?3`;
  const page = toPage(
    await selectRuns(db, nowMs, clauses, day ?? null, before, PAGE_QUERY_ROWS),
    ({ run }) => `${run}`,
  );
  return { recounts: page.rows.map(toRecount), cursor: page.cursor };
}

/** Runs that have ended without deleting their work files. */
export async function listUntidied(db: D1Database, most: number, nowMs: number): Promise<Pick<Run, "id" | "number">[]> {
  const rows = await selectRuns(db, nowMs, "WHERE NOT tidied AND status != 'running' LIMIT ?", most);
  return rows.map(({ id, run }) => ({ id, number: run }));
}
