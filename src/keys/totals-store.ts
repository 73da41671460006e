import type { KeyTotals, TotalsRequest } from "../hits/schemas.ts";
import type { Env } from "../platform/runtime/env.ts";
import { storedKey } from "./stored-key.ts";

// TOTAL, unlike SUM, gives 0 for no rows and cannot overflow.
const SUMS = "TOTAL(hits) AS hits, TOTAL(allowed) AS allowed, TOTAL(denied) AS denied, TOTAL(shadowed) AS shadowed";

/** Upserts a JSON array of absolute totals. A repeated or late row changes nothing. */
export function keyTotalsStatements(db: D1Database, rowsJson: string): D1PreparedStatement[] {
  const upsert = db.prepare(`
    INSERT INTO key_totals (key, day, life, hits, allowed, denied, shadowed)
    SELECT value ->> 'key', value ->> 'day', value ->> 'life',
           value ->> 'hits', value ->> 'allowed', value ->> 'denied', value ->> 'shadowed'
    FROM json_each(?) WHERE true
    ON CONFLICT DO UPDATE SET
      hits = MAX(hits, excluded.hits), allowed = MAX(allowed, excluded.allowed),
      denied = MAX(denied, excluded.denied), shadowed = MAX(shadowed, excluded.shadowed)`);
  return [upsert.bind(rowsJson)];
}

export async function readTotals(env: Env, { key, secret }: TotalsRequest): Promise<KeyTotals> {
  const query = env.DB.prepare(`SELECT ${SUMS} FROM key_totals WHERE key = ?`).bind(await storedKey(env, key, secret));
  return { key, hits: 0, allowed: 0, denied: 0, shadowed: 0, ...(await query.first<Omit<KeyTotals, "key">>()) };
}

export async function readTopKeys(
  db: D1Database,
  day: string,
  by: "hits" | "denied" | "shadowed",
  count: number,
): Promise<KeyTotals[]> {
  const query = db.prepare(`
    SELECT key, hits, allowed, denied, shadowed FROM (
      SELECT *, CASE ?2 WHEN 'hits' THEN hits WHEN 'denied' THEN denied ELSE shadowed END AS figure
      FROM (SELECT key, ${SUMS} FROM key_totals INDEXED BY key_totals_by_day WHERE day = ?1 GROUP BY key))
    WHERE figure > 0 ORDER BY figure DESC, key LIMIT ?3`);
  return (await query.bind(day, by, count).all<KeyTotals>()).results;
}

const FOLD_ROWS = 20_000;
/** With two queries each, this stays within the 1,000 that one invocation may make. */
const FOLD_BATCHES = 400;

/** Folds the rows of days before `beforeDay` into one row for each key. All-time totals stay the same. */
export async function foldOldTotals(db: D1Database, beforeDay: string): Promise<void> {
  const oldest = "FROM key_totals WHERE day > '' AND day < ?1 ORDER BY day, key, life LIMIT ?2";
  const fold = db.prepare(`
    INSERT INTO key_totals SELECT key, '', '', ${SUMS} FROM (SELECT * ${oldest}) WHERE true GROUP BY key
    ON CONFLICT DO UPDATE SET
      hits = hits + excluded.hits, allowed = allowed + excluded.allowed,
      denied = denied + excluded.denied, shadowed = shadowed + excluded.shadowed`);
  const remove = db.prepare(`DELETE FROM key_totals WHERE (key, day, life) IN (SELECT key, day, life ${oldest})`);
  for (let batch = 0; batch < FOLD_BATCHES; batch++) {
    const [, removed] = await db.batch([fold.bind(beforeDay, FOLD_ROWS), remove.bind(beforeDay, FOLD_ROWS)]);
    if ((removed?.meta.changes ?? 0) < FOLD_ROWS) return;
  }
}
