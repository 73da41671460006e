import { PAGE_QUERY_ROWS, toPage } from "../../platform/input/page.ts";
import type { Assignment } from "../schemas.ts";

export async function writeAssignment(db: D1Database, { key, policy }: Assignment): Promise<void> {
  if (policy === null) await db.prepare("DELETE FROM assignments WHERE key = ?").bind(key).run();
  else await db.prepare("INSERT OR REPLACE INTO assignments VALUES (?, ?)").bind(key, policy).run();
}

export async function listAssignments(
  db: D1Database,
  after = "",
): Promise<{ assignments: Assignment[]; cursor?: string }> {
  const query = db
    .prepare("SELECT key, policy FROM assignments WHERE key > ? ORDER BY key LIMIT ?")
    .bind(after, PAGE_QUERY_ROWS);
  const { rows, cursor } = toPage((await query.all<Assignment>()).results, ({ key }) => key);
  return { assignments: rows, cursor };
}
