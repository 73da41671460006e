import type { ConfigDocument } from "../../config/schema.ts";
import { isBeforePayouts } from "../../config/settings/payouts.ts";
import { FINAL_AFTER_MS } from "../../platform/bounds/payouts.ts";
import { INSTANCE_SUBREQUESTS, TASK_BYTES, TASK_FILES } from "../../platform/bounds/recount.ts";
import { randomId } from "../../platform/crypto/digest.ts";
import { unsetSecret } from "../../platform/crypto/secrets.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { DAY_MS } from "../../platform/time.ts";
import { readFinalDays } from "../ledger/days-store.ts";
import type { Recount, RuleSettings } from "../schemas.ts";
import type { Run, Sizes } from "./run.ts";
import { failRun, insertRun } from "./runs-store.ts";
import { startInstance } from "./scheduler.ts";

const SIZES: Sizes = { taskBytes: TASK_BYTES, taskFiles: TASK_FILES, instanceSubrequests: INSTANCE_SUBREQUESTS };

export const isFinal = (day: string, nowMs: number): boolean => nowMs >= Date.parse(day) + DAY_MS + FINAL_AFTER_MS;

async function rulesFor(db: D1Database, { payouts, views }: ConfigDocument, day: string): Promise<RuleSettings> {
  // Turning anonymous plays off says nothing of the ones that were paid already.
  const posted = views.anonymous === "off" ? (await readFinalDays(db, day)).get(day) : undefined;
  return {
    ringAccounts: payouts.ringAccounts,
    anonymousPerAddress: payouts.anonymousPerAddress,
    anonymousPaid: posted?.inputs.rules.anonymousPaid ?? views.anonymous === "paid",
    beforePayouts: isBeforePayouts(payouts, day),
  };
}

/** Records a run, starts its Workflow, and returns its id. */
export async function startRecount(
  env: Env,
  document: ConfigDocument,
  { day, trigger, unlessLogDigest }: Pick<Recount, "day" | "trigger"> & Pick<Run, "unlessLogDigest">,
  nowMs: number,
): Promise<string> {
  // Without it, a creator's own views could not be told.
  if (!env.HASH_SECRET) throw unsetSecret("HASH_SECRET");
  const id = `${day}-${randomId(6)}`;
  const final = isFinal(day, nowMs);
  const rules = await rulesFor(env.DB, document, day);
  const run: Run = {
    format: 1,
    id,
    number: await insertRun(env.DB, { id, day, final, trigger }, nowMs),
    day,
    final,
    rules,
    microsPerView: document.payouts.microsPerView ?? null,
    currency: document.payouts.currency,
    sizes: SIZES,
    unlessLogDigest,
  };
  try {
    await startInstance(env, id, { run });
  } catch (error) {
    await failRun(env.DB, run, "The Workflow could not be started.", nowMs);
    throw error;
  }
  return id;
}
