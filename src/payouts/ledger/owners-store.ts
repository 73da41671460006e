import { D1_BATCH_BYTES } from "../../platform/bounds.ts";
import { batches } from "../batches.ts";

/** The creator that the ledger already has for a video on a day, as an SQL expression. */
export const firstOwner = (day: string, video: string): string => `(
  SELECT creator FROM ledger AS earlier INDEXED BY ledger_by_day
  WHERE earlier.day = ${day} AND earlier.video = ${video} AND creator > '' LIMIT 1)`;

/** Who is paid for a video on a day: its first owner, or else the one that it had at a revision. */
export const ownerOnDay = (day: string, video: string, revision: string): string => `COALESCE(
  ${firstOwner(day, video)},
  (SELECT creator FROM video_owners AS owner WHERE owner.video = ${video} AND owner.revision <= ${revision}
   ORDER BY owner.revision DESC LIMIT 1))`;

export async function readOwnersRevision(db: D1Database): Promise<number> {
  return (await db.prepare("SELECT MAX(revision) AS revision FROM video_owners").first<number>("revision")) ?? 0;
}

/** Yields `[video, creator]` for each percent-encoded video that has a creator. */
export async function* readOwners(
  db: D1Database,
  day: string,
  revision: number,
  videos: Iterable<string>,
): AsyncGenerator<[string, string][]> {
  const query = db.prepare(`SELECT ${ownerOnDay("?1", "asked.value", "?2")} FROM json_each(?3) AS asked ORDER BY key`);
  for (const some of batches(videos, (video) => video.length + 16, D1_BATCH_BYTES)) {
    const creators = await query
      .bind(day, revision, JSON.stringify(some.map(decodeURIComponent)))
      .raw<[string | null]>();
    yield some.flatMap((video, index): [string, string][] => {
      const creator = creators[index]?.[0];
      return creator ? [[video, creator]] : [];
    });
  }
}

/** Days that the ledger has as unassigned for a video that has a creator by now. */
export async function readDaysWithNewOwners(db: D1Database): Promise<string[]> {
  const query = db.prepare(`
    SELECT DISTINCT day FROM ledger INDEXED BY ledger_unassigned
    WHERE creator = '' AND ${firstOwner("ledger.day", "ledger.video")} IS NULL
      AND (SELECT creator FROM video_owners WHERE video = ledger.video ORDER BY revision DESC LIMIT 1) IS NOT NULL`);
  return (await query.all<{ day: string }>()).results.map(({ day }) => day);
}
