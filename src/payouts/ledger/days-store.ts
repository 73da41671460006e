import type { RecountInputs } from "../schemas.ts";

/** A day with a final recount. */
export interface FinalDay {
  /** Of the run that posted last. */
  inputs: RecountInputs;
  /** It has views to pay for, but has never been paid at any rate. */
  unpaid: boolean;
  logExpired: boolean;
  /** It was imported into after that run began. */
  imported: boolean;
  monthClosed: boolean;
}

type DayRow = { day: string; inputs: string } & Record<Exclude<keyof FinalDay, "inputs">, 0 | 1>;

/** By day. `start` narrows them, as `2027-03` does to a month. */
export async function readFinalDays(db: D1Database, start = ""): Promise<Map<string, FinalDay>> {
  const query = db.prepare(`
    SELECT final_days.day, inputs, log_expired AS logExpired,
      unpaid_because IS NOT NULL AND micros_per_view IS NULL AS unpaid,
      EXISTS (SELECT 1 FROM imports WHERE day = final_days.day AND after_run >= final_days.run) AS imported,
      substr(final_days.day, 1, 7) IN (SELECT month FROM closed_months) AS monthClosed
    FROM final_days JOIN recounts USING (run) WHERE final_days.day BETWEEN ?1 AND ?1 || '~'`);
  const { results } = await query.bind(start).all<DayRow>();
  return new Map(
    results.map(({ day, inputs, unpaid, logExpired, imported, monthClosed }) => [
      day,
      {
        inputs: JSON.parse(inputs),
        unpaid: !!unpaid,
        logExpired: !!logExpired,
        imported: !!imported,
        monthClosed: !!monthClosed,
      },
    ]),
  );
}

/** Those of `days` whose log has expired. */
export async function readExpiredDays(db: D1Database, days: string[]): Promise<string[]> {
  const query = db.prepare("SELECT day FROM final_days WHERE log_expired AND day IN (SELECT value FROM json_each(?))");
  return (await query.bind(JSON.stringify(days)).all<{ day: string }>()).results.map(({ day }) => day);
}

/** Call this once the import's segments are stored. */
export async function markImported(db: D1Database, days: string[]): Promise<void> {
  const mark = db.prepare(`
    INSERT OR REPLACE INTO imports SELECT value, (SELECT COALESCE(MAX(run), 0) FROM recounts) FROM json_each(?)`);
  await mark.bind(JSON.stringify(days)).run();
}

/** From now on no run posts the day, so none can mistake a half-deleted log for a smaller one. */
export async function markLogExpired(db: D1Database, day: string): Promise<void> {
  await db.prepare("UPDATE final_days SET log_expired = 1 WHERE day = ?").bind(day).run();
}

/** Has the next night recount these days, however old they are. Any run that starts later clears the mark. */
export function markDue(db: D1Database, days: string[], cause: "verdict" | "case"): D1PreparedStatement {
  const mark = db.prepare(`
    INSERT OR REPLACE INTO due_days SELECT value, ?, (SELECT COALESCE(MAX(run), 0) FROM recounts) FROM json_each(?)`);
  return mark.bind(cause, JSON.stringify(days));
}
