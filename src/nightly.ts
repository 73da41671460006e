import { currentConfig } from "./config/cache.ts";
import { foldOldTotals } from "./hits/totals-store.ts";
import { durationMs } from "./platform/duration.ts";
import type { Env } from "./platform/env.ts";
import { dayOf } from "./platform/time.ts";

/** The cron trigger's work. Each job catches up by itself after a missed night. */
export async function runNightly(env: Env, nowMs: number): Promise<void> {
  const { storage } = (await currentConfig(env)).document;
  await foldOldTotals(env.DB, dayOf(nowMs - durationMs(storage.totalsRetention)));
}
