import { sum } from "../batches.ts";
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
    GROUP BY creator, video HAVING creator != '' OR SUM(views) != 0 ORDER BY creator, video LIMIT ?4`);
  const { results } = await query.bind(month, creator ?? after, afterVideo, rows, ...DROP_REASONS).all<Sums>();
  return results.map(toVideoRow);
}

export async function readUnassignedViews(db: D1Database, month: string): Promise<number> {
  const query = db.prepare(`SELECT ${viewsWith("'payable'")} AS views FROM ledger WHERE month = ? AND creator = ''`);
  return (await query.bind(month).first<number>("views")) ?? 0;
}
