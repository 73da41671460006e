import type { Env } from "../../platform/runtime/env.ts";
import { deleteObjects } from "../listing.ts";
import { deleteResults } from "./results-store.ts";
import type { Run } from "./run.ts";
import { markTidied } from "./runs-store.ts";
import { workPrefix } from "./work-files.ts";

/** Enough for the work files of a billion views. The nightly job deletes any that are left. */
const DELETE_CALLS = 200;

/** Deletes the work files and gathered rows of a run that has ended. */
export async function tidyRun(env: Env, run: Pick<Run, "id" | "number">): Promise<void> {
  await deleteResults(env.DB, run.number);
  if (await deleteObjects(env.VIEW_LOG, workPrefix(run.id), DELETE_CALLS)) await markTidied(env.DB, run.number);
}
