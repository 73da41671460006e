import { sum } from "../../platform/sum.ts";
import { DROP_REASONS } from "../reasons.ts";
import type { VideoRow } from "../schemas.ts";
import { ADJUSTMENT, type RowRange } from "./statements-store.ts";

type Sums = Omit<VideoRow, "creator" | "logged" | "dropped"> & { creator: string; dropped: string };

function toVideoRow({ creator, video, dropped: json, ...sums }: Sums): VideoRow {
  const counts: number[] = JSON.parse(json);
  const dropped = DROP_REASONS.map((reason, index) => [reason, counts[index]]).filter(([, views]) => views !== 0);
  const logged = sums.views + sum(counts, (views) => views);
  return { creator: creator || null, video, logged, ...sums, dropped: Object.fromEntries(dropped) };
}

const viewsWith = (outcome: string): string => `SUM(IIF(outcome = ${outcome}, views, 0))`;

/**
 * Unassigned views are no balance: nothing was paid for them, so nothing is owed back. A month shows those that it
 * adds to a day, and leaves out the reversal of those that a closed month has shown.
 */
const IS_SHOWN = `(creator != '' OR 0 < (
  SELECT SUM(views) FROM ledger AS same
  WHERE (same.month, same.creator, same.video, same.day, same.outcome)
    = (ledger.month, '', ledger.video, ledger.day, ledger.outcome)))`;

/** The net of a month's entries for each creator and video, after `range.after`'s video `afterVideo`. */
export async function readVideoRows(
  db: D1Database,
  month: string,
  { creator, after, rows }: RowRange,
  afterVideo: string,
): Promise<VideoRow[]> {
  const query = db.prepare(`
    SELECT creator, video, ${viewsWith("'payable'")} AS views, SUM(micros) AS micros,
      SUM(${ADJUSTMENT}) AS adjustmentMicros,
      json_array(${DROP_REASONS.map((_, index) => viewsWith(`?${index + 5}`)).join()}) AS dropped
    FROM ledger
    WHERE month = ?1 AND ${creator === undefined ? "(creator, video) > (?2, ?3)" : "creator = ?2 AND video > ?3"}
      AND ${IS_SHOWN}
    GROUP BY creator, video ORDER BY creator, video LIMIT ?4`);
  const { results } = await query.bind(month, creator ?? after, afterVideo, rows, ...DROP_REASONS).all<Sums>();
  return results.map(toVideoRow);
}

export async function readUnassignedViews(db: D1Database, month: string): Promise<number> {
  const query = db.prepare(`
    SELECT SUM(views) AS views FROM ledger WHERE month = ? AND creator = '' AND outcome = 'payable' AND ${IS_SHOWN}`);
  return (await query.bind(month).first<number>("views")) ?? 0;
}
