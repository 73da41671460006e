// Decides each night which days to recount, and which logs have had their time.
import type { ConfigDocument } from "../../config/schema.ts";
import { isBeforePayouts } from "../../config/settings/payouts.ts";
import { dayPrefix } from "../../journal/segment.ts";
import { LATE_LOG_MS, RECOUNTS_PER_NIGHT } from "../../platform/bounds/payouts.ts";
import { durationMs } from "../../platform/input/duration.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logEvent } from "../../platform/runtime/log.ts";
import { DAY_MS } from "../../platform/time.ts";
import { readHoldsOfDay } from "../../views/d1/final-store.ts";
import { readBotsRevision } from "../bots/store.ts";
import { type FinalDay, markLogExpired, readFinalDays } from "../ledger/days-store.ts";
import { readDaysWithNewOwners } from "../ledger/owners-store.ts";
import { deleteObjects } from "../listing.ts";
import { hasLogChanged, listLoggedDays } from "../log/days.ts";
import { digestHolds } from "./inputs.ts";
import { listUntidied } from "./runs-store.ts";
import { isFinal, startRecount } from "./start.ts";
import { tidyRun } from "./tidy.ts";

/** These keep a night's clearing up within the trigger's subrequests. What is left waits for the next night. */
const RUNS_TIDIED = 10;
const DAYS_EXPIRED = 30;
const DELETE_CALLS = 1000;

async function haveFindingsChanged(db: D1Database, day: string, { inputs }: FinalDay, bots: number): Promise<boolean> {
  return inputs.botsRevision !== bots || inputs.holdsDigest !== (await digestHolds(await readHoldsOfDay(db, day)));
}

async function deleteLogs(env: Env, days: string[]): Promise<void> {
  for (const day of days) {
    await markLogExpired(env.DB, day);
    await deleteObjects(env.VIEW_LOG, dayPrefix(day), DELETE_CALLS / days.length);
    logEvent("log_expired", { day });
  }
}

/**
 * Recounts, newest first, each day that is owed money or has never had a final recount, whatever its age, and each
 * day within the look-back whose inputs have changed. A run that seems to be under way may have died, so it is not
 * waited for. A log is deleted only once nothing is due for its day.
 */
export async function recountDueDays(env: Env, document: ConfigDocument, nowMs: number): Promise<void> {
  const { lookBack, logRetention, microsPerView } = document.payouts;
  const [logged, finalDays, newlyOwned, bots] = await Promise.all([
    listLoggedDays(env.VIEW_LOG),
    readFinalDays(env.DB),
    readDaysWithNewOwners(env.DB),
    readBotsRevision(env.DB),
  ]);
  let started = 0;
  const start = async (day: string, unlessLogDigest?: string): Promise<void> => {
    if (started++ < RECOUNTS_PER_NIGHT)
      await startRecount(env, document, { day, trigger: "cron", unlessLogDigest }, nowMs);
  };

  const expired: string[] = [];
  for (const day of logged.filter((day) => isFinal(day, nowMs)).reverse()) {
    const final = finalDays.get(day);
    const ageMs = nowMs - Date.parse(day) - DAY_MS;
    const watched = ageMs < durationMs(lookBack);
    const expiring = logRetention !== undefined && ageMs >= durationMs(logRetention) && expired.length < DAYS_EXPIRED;
    if (!final) await start(day);
    else if (final.logExpired) expired.push(day);
    else if ((final.unpaid && microsPerView !== undefined) || newlyOwned.includes(day)) await start(day);
    else if (
      (watched || !final.monthClosed) &&
      final.inputs.rules.beforePayouts !== isBeforePayouts(document.payouts, day)
    )
      await start(day);
    else if (watched && (await haveFindingsChanged(env.DB, day, final, bots))) await start(day);
    else if (watched || expiring) {
      const changed = await hasLogChanged(env.VIEW_LOG, day, final);
      if (changed) await start(day);
      else if (expiring && !final.unpaid) expired.push(day);
      else if (changed === undefined && ageMs < LATE_LOG_MS) await start(day, final.inputs.logDigest);
    }
  }

  await deleteLogs(env, expired);
  for (const run of await listUntidied(env.DB, RUNS_TIDIED, nowMs)) await tidyRun(env, run);
}
