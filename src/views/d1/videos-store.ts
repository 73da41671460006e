import { durationMs } from "../../platform/input/duration.ts";
import type { RegisteredVideo, Registration } from "../schemas.ts";

const COLUMNS = "video, creator, duration_ms AS durationMs, carried_views AS carriedViews";

export function readVideo(db: D1Database, video: string): Promise<RegisteredVideo | null> {
  return db.prepare(`SELECT ${COLUMNS} FROM videos WHERE video = ?`).bind(video).first<RegisteredVideo>();
}

export const unregistered = (video: string): RegisteredVideo => ({
  video,
  creator: null,
  durationMs: null,
  carriedViews: 0,
});

/** Registers a video. A field that is left out keeps its value. */
export async function registerVideo(
  db: D1Database,
  video: string,
  { creator, duration, carriedViews }: Registration,
): Promise<RegisteredVideo> {
  const upsert = db.prepare(`
    INSERT INTO videos VALUES (?1, ?2, ?3, COALESCE(?4, 0))
    ON CONFLICT DO UPDATE SET
      creator = IIF(?5, ?2, creator), duration_ms = IIF(?6, ?3, duration_ms), carried_views = COALESCE(?4, carried_views)
    RETURNING ${COLUMNS}`);
  const values = [creator ?? null, duration ? durationMs(duration) : null, carriedViews ?? null];
  return (
    (await upsert.bind(video, ...values, creator !== undefined, duration !== undefined).first()) ?? unregistered(video)
  );
}
