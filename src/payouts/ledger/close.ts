import { isBeforePayouts, type PayoutSettings } from "../../config/settings/payouts.ts";
import { Problem } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logEvent } from "../../platform/runtime/log.ts";
import { DAY_MS, dayOf, monthStartMs } from "../../platform/time.ts";
import { readLiveDays } from "../../views/d1/final-store.ts";
import { hasLogChanged, listLoggedDays } from "../log/days.ts";
import type { MonthHeader } from "../schemas.ts";
import { readFinalDays } from "./days-store.ts";
import { readMonth, writeClosing } from "./statements-store.ts";

async function requireSettledDays(
  env: Env,
  settings: PayoutSettings,
  { month, currency }: MonthHeader,
  endMs: number,
): Promise<void> {
  const startMs = Date.parse(month);
  const allDays = Array.from({ length: (endMs - startMs) / DAY_MS }, (_, index) => dayOf(startMs + index * DAY_MS));
  const [logged, live, finalDays] = await Promise.all([
    listLoggedDays(env.VIEW_LOG, month),
    readLiveDays(env.DB, allDays),
    readFinalDays(env.DB, month),
  ]);

  const uncounted: string[] = [];
  for (const day of allDays.filter((day) => logged.includes(day) || live.includes(day))) {
    const final = finalDays.get(day);
    if (final?.logExpired) continue;
    const isCurrent = final?.inputs.rules.beforePayouts === isBeforePayouts(settings, day);
    if (!isCurrent || (await hasLogChanged(env.VIEW_LOG, day, final))) uncounted.push(day);
  }
  if (uncounted.length > 0) {
    const fix = "POST /admin/recounts for each, from 02:00 UTC on the day after it.";
    const detail = `month: no final recount has counted all the views of ${uncounted.join(", ")}, under the present payouts.from. ${fix}`;
    throw new Problem(409, "recount_missing", detail, { days: uncounted });
  }

  const unpaid = allDays.filter((day) => finalDays.get(day)?.unpaid);
  if (unpaid.length > 0) {
    const fix = `Set payouts.microsPerView, with payouts.currency ${currency}, and recount them.`;
    throw new Problem(409, "rate_missing", `month: there is no rate for ${unpaid.join(", ")}. ${fix}`, {
      days: unpaid,
    });
  }
}

/** Closes a month that is over and whose days are all paid for. Closing it again changes nothing. */
export async function closeMonth(
  env: Env,
  settings: PayoutSettings,
  header: MonthHeader,
  nowMs: number,
): Promise<MonthHeader> {
  if (header.closed) return header;
  const { month, currency } = header;
  const endMs = monthStartMs(Date.parse(month), 1);
  if (nowMs < endMs) throw new Problem(409, "month_not_over", `month: ${month} can be closed from ${dayOf(endMs)}.`);
  await requireSettledDays(env, settings, header, endMs);
  await writeClosing(env.DB, await readMonth(env.DB, month, currency), nowMs);
  logEvent("month_closed", { month });
  return readMonth(env.DB, month, currency);
}
