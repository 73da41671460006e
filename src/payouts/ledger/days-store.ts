import type { RecountInputs } from "../schemas.ts";

/** A day with a final recount. */
export interface FinalDay {
  /** Of the run that posted last. */
  inputs: RecountInputs;
  /** It has views to pay for, but has never been paid at any rate. */
  unpaid: boolean;
  logExpired: boolean;
}

/** By day. `start` narrows them, as `2027-03` does to a month. */
export async function readFinalDays(db: D1Database, start = ""): Promise<Map<string, FinalDay>> {
  const query = db.prepare(`
    SELECT final_days.day, inputs, log_expired, unpaid_because IS NOT NULL AND micros_per_view IS NULL AS unpaid
    FROM final_days JOIN recounts USING (run) WHERE final_days.day BETWEEN ?1 AND ?1 || '~'`);
  const { results } = await query.bind(start).all<{ day: string; inputs: string; log_expired: 0 | 1; unpaid: 0 | 1 }>();
  return new Map(
    results.map(({ day, inputs, unpaid, log_expired }) => [
      day,
      { inputs: JSON.parse(inputs), unpaid: unpaid === 1, logExpired: log_expired === 1 },
    ]),
  );
}

/** Those of `days` whose log has expired. */
export async function readExpiredDays(db: D1Database, days: string[]): Promise<string[]> {
  const query = db.prepare("SELECT day FROM final_days WHERE log_expired AND day IN (SELECT value FROM json_each(?))");
  return (await query.bind(JSON.stringify(days)).all<{ day: string }>()).results.map(({ day }) => day);
}

/** From now on no run posts the day, so none can mistake a half-deleted log for a smaller one. */
export async function markLogExpired(db: D1Database, day: string): Promise<void> {
  await db.prepare("UPDATE final_days SET log_expired = 1 WHERE day = ?").bind(day).run();
}
