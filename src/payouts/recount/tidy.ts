import type { Env } from "../../platform/runtime/env.ts";
import { deleteObjects } from "../listing.ts";
import { ledgerPrefix } from "../posting/post.ts";
import { readPostingOf } from "../posting/postings-store.ts";
import type { Run } from "./run.ts";
import { deleteOldResults, markTidied } from "./runs-store.ts";
import { workPrefix } from "./work-files.ts";

/** Enough for the work files of a billion views. The nightly job deletes any that are left. */
const DELETE_CALLS = 200;

/** Deletes the work files of a run that has ended, and its tables unless the ledger took them. */
export async function tidyRun(env: Env, run: Pick<Run, "id" | "number">): Promise<void> {
  await deleteOldResults(env.DB, run.number);
  if (!(await readPostingOf(env.DB, run.id))) await deleteObjects(env.VIEW_LOG, ledgerPrefix(run.id), DELETE_CALLS);
  if (await deleteObjects(env.VIEW_LOG, workPrefix(run.id), DELETE_CALLS)) await markTidied(env.DB, run.number);
}
