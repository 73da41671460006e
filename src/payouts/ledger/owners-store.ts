import { D1_BATCH_BYTES } from "../../platform/bounds/delivery.ts";
import { batches } from "../batches.ts";
import type { PlannedRun } from "../recount/run.ts";

/** They come back in one row, which holds 2 MB. */
const OWNERS_PER_QUERY = 5000;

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

/** Yields, a query at a time, those of some percent-encoded videos that have a creator. */
export async function* readOwners(
  db: D1Database,
  day: string,
  revision: number,
  videos: Iterable<string>,
): AsyncGenerator<{ video: string; creator: string }[]> {
  const query = db.prepare(`
    SELECT json_group_array(${ownerOnDay("?1", "asked.value", "?2")} ORDER BY key) AS creators
    FROM json_each(?3) AS asked`);
  for (const some of batches(videos, ({ length }) => length, D1_BATCH_BYTES, OWNERS_PER_QUERY)) {
    const json = await query
      .bind(day, revision, JSON.stringify(some.map(decodeURIComponent)))
      .first<string>("creators");
    const creators: (string | null)[] = JSON.parse(json ?? "[]");
    yield some.flatMap((video, index) => (creators[index] ? [{ video, creator: creators[index] }] : []));
  }
}

/** Yields, a query at a time, those of some percent-encoded videos that somebody is paid for. */
export async function* readHolders(
  db: D1Database,
  run: PlannedRun,
  videos: Iterable<string>,
): AsyncGenerator<{ video: string; creators: string[] }[]> {
  for await (const some of readOwners(db, run.day, run.ownersRevision, videos))
    yield some.map(({ video, creator }) => ({ video, creators: [creator] }));
}

/** Days that the ledger has as unassigned for a video that has been given a creator since the day's last run. */
export async function readDaysWithNewOwners(db: D1Database): Promise<string[]> {
  const query = db.prepare(`
    SELECT DISTINCT day FROM ledger INDEXED BY ledger_unassigned
    WHERE creator = '' AND ${firstOwner("ledger.day", "ledger.video")} IS NULL
      AND (SELECT IIF(creator IS NULL, 0, revision) FROM video_owners
           WHERE video = ledger.video ORDER BY revision DESC LIMIT 1)
        > (SELECT inputs ->> 'ownersRevision' FROM final_days JOIN recounts USING (run) WHERE final_days.day = ledger.day)`);
  return (await query.all<{ day: string }>()).results.map(({ day }) => day);
}
