// What the recount reads of the live side, and the final figures that it gives back.
import { TOKEN_LIFE_MS } from "../../platform/bounds/views.ts";
import { DAY_MS, secondOf } from "../../platform/time.ts";
import type { HoldStatus } from "../burst/hold.ts";
import type { HoldScope } from "../hold-scope.ts";

export interface DayHold {
  id: string;
  video: string;
  status: HoldStatus;
  scope: HoldScope;
}

/** The holds that can cover a view of the day, in the order that they opened. */
export async function readHoldsOfDay(db: D1Database, day: string): Promise<DayHold[]> {
  const query = db.prepare(`
    SELECT id, video, status, scope FROM holds
    WHERE scope ->> 'fromSecond' <= ?2 AND COALESCE(scope ->> 'untilSecond', ?1) >= ?1 ORDER BY opened_ms, id`);
  const startMs = Date.parse(day);
  const { results } = await query
    .bind(secondOf(startMs), secondOf(startMs + DAY_MS + TOKEN_LIFE_MS))
    .all<Omit<DayHold, "scope"> & { scope: string }>();
  return results.map((hold) => ({ ...hold, scope: JSON.parse(hold.scope) }));
}

export async function countOpenHolds(db: D1Database): Promise<number> {
  const query = db.prepare("SELECT COUNT(*) AS holds FROM holds WHERE verdict IS NULL AND finding = 'open'");
  return (await query.first<number>("holds")) ?? 0;
}

export { readLiveDays } from "./busiest-store.ts";

/**
 * Replaces a day's final figures, as part of the caller's batch. `tables` is a WITH clause, which `values` are bound
 * to. It defines `posting (day)`, with no row if nothing is to change, and `shown (video, views)`.
 */
export function finalViewsStatements(db: D1Database, tables: string, values: unknown[]): D1PreparedStatement[] {
  const upsert = `
    INSERT INTO final_views SELECT video, day, views FROM posting, shown WHERE true
    ON CONFLICT DO UPDATE SET views = excluded.views WHERE views != excluded.views`;
  const clearOthers = `
    UPDATE final_views SET views = 0
    WHERE day = (SELECT day FROM posting) AND views != 0 AND video NOT IN (SELECT video FROM shown)`;
  return [upsert, clearOthers].map((statement) => db.prepare(`${tables} ${statement}`).bind(...values));
}
