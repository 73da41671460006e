import type { Breakdown, PublicCount, TopVideo } from "../schemas.ts";

/** Upserts a JSON array of absolute totals. A repeated or late row changes nothing. */
export function videoTotalsStatements(db: D1Database, rowsJson: string): D1PreparedStatement[] {
  const upsert = db.prepare(`
    INSERT INTO video_totals (video, day, life, accepted, repeats, bots, cleared)
    SELECT value ->> 'video', value ->> 'day', value ->> 'life',
           value ->> 'accepted', value ->> 'repeats', value ->> 'bots', value ->> 'cleared'
    FROM json_each(?) WHERE true
    ON CONFLICT DO UPDATE SET
      accepted = MAX(accepted, excluded.accepted), repeats = MAX(repeats, excluded.repeats),
      bots = MAX(bots, excluded.bots), cleared = MAX(cleared, excluded.cleared)`);
  return [upsert.bind(rowsJson)];
}

const NOT_FINAL =
  "NOT EXISTS (SELECT 1 FROM final_views AS final WHERE final.video = live.video AND final.day = live.day)";

/** The public count of `asked.value`: each day's final figure or else its live one, and what was carried over. */
const PUBLIC_COUNT = `
    (SELECT TOTAL(views) FROM final_views WHERE video = asked.value)
  + (SELECT TOTAL(cleared) FROM video_totals AS live WHERE video = asked.value AND ${NOT_FINAL})
  + (SELECT TOTAL(shown) FROM hold_views AS live WHERE video = asked.value AND ${NOT_FINAL})
  + (SELECT TOTAL(carried_views) FROM videos WHERE video = asked.value)`;

export async function readPublicCounts(db: D1Database, videos: string[]): Promise<PublicCount[]> {
  const query = db.prepare(`SELECT asked.value AS video, ${PUBLIC_COUNT} AS views FROM json_each(?) AS asked`);
  return (await query.bind(JSON.stringify(videos)).all<PublicCount>()).results;
}

type Sums = Record<
  "views" | "carried" | "accepted" | "repeats" | "bots" | "cleared" | "suspect" | "shown" | "rejected" | "paused",
  number
>;

export async function readBreakdown(db: D1Database, video: string): Promise<Breakdown> {
  const query = db.prepare(`
    SELECT ${PUBLIC_COUNT} AS views, totals.*, suspects.*,
      (SELECT TOTAL(carried_views) FROM videos WHERE video = ?1) AS carried,
      EXISTS (SELECT 1 FROM holds WHERE video = ?1 AND status = 'open') AS paused
    FROM (SELECT ?1 AS value) AS asked,
      (SELECT TOTAL(accepted) AS accepted, TOTAL(repeats) AS repeats, TOTAL(bots) AS bots, TOTAL(cleared) AS cleared
       FROM video_totals WHERE video = ?1) AS totals,
      (SELECT TOTAL(views) AS suspect, TOTAL(shown) AS shown, TOTAL(views - shown) FILTER (WHERE status = 'rejected') AS rejected
       FROM hold_views JOIN holds ON holds.id = hold WHERE hold_views.video = ?1) AS suspects`);
  const [sums] = (await query.bind(video).all<Sums>()).results as [Sums];
  const { views, accepted, repeats, bots, cleared, suspect, shown, rejected } = sums;
  const waiting = accepted - cleared - suspect;
  return {
    views,
    received: accepted + repeats + bots,
    repeats,
    bots,
    pending: sums.paused ? 0 : waiting,
    held: suspect - shown - rejected + (sums.paused ? waiting : 0),
    rejected,
    corrected: views - sums.carried - cleared - shown,
  };
}

export async function readTopVideos(db: D1Database, day: string, count: number): Promise<TopVideo[]> {
  const query = db.prepare(`
    SELECT video, creator, received, accepted FROM (
      SELECT video, TOTAL(accepted + repeats + bots) AS received, TOTAL(accepted) AS accepted
      FROM video_totals INDEXED BY video_totals_by_day WHERE day = ? GROUP BY video ORDER BY received DESC, video LIMIT ?)
    LEFT JOIN videos USING (video) ORDER BY received DESC, video`);
  return (await query.bind(day, count).all<TopVideo>()).results;
}
