import type { FormerStripes } from "./stripes.ts";

export const CONFIG_FORMAT = 1;

export interface ConfigRow {
  format: number;
  /** The ETag. It is the time of saving, so that an edit after D1 was restored from a backup is still the latest. */
  revision: number;
  document: string;
  /** A JSON array of `FormerStripes`. */
  formerStripes: string;
}

/** The stored row, if it is later than `afterRevision`. */
export function readConfigRow(db: D1Database, afterRevision = 0): Promise<ConfigRow | null> {
  return db
    .prepare("SELECT format, revision, document, former_stripes AS formerStripes FROM config WHERE revision > ?")
    .bind(afterRevision)
    .first<ConfigRow>();
}

/** Stores the revision after `baseRevision`. Returns null if someone else already has. */
export async function writeConfigRow(
  db: D1Database,
  baseRevision: number,
  document: object,
  formerStripes: FormerStripes[],
  nowMs: number,
): Promise<ConfigRow | null> {
  const row = {
    format: CONFIG_FORMAT,
    revision: Math.max(baseRevision + 1, nowMs),
    document: JSON.stringify(document),
    formerStripes: JSON.stringify(formerStripes),
  };
  const { meta } = await db
    .prepare(`
      INSERT INTO config VALUES (1, ?1, ?2, ?3, ?4)
      ON CONFLICT DO UPDATE SET format = ?1, revision = ?2, document = ?3, former_stripes = ?4 WHERE revision = ?5`)
    .bind(row.format, row.revision, row.document, row.formerStripes, baseRevision)
    .run();
  return meta.changes > 0 ? row : null;
}
