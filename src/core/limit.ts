import { durationMs, spellDuration } from "../platform/input/duration.ts";
import { DAY_MS } from "../platform/time.ts";
import type { Rate } from "./algorithms/algorithm.ts";
import { ALGORITHMS, type AlgorithmName, DEFAULT_ALGORITHM } from "./algorithms/index.ts";
import type { Calendar } from "./calendar.ts";
import { DEFAULT_UNIT } from "./cost.ts";

/** A limit with a window, as it is written in the configuration or in a call. */
export interface LimitSpec {
  limit: number;
  window: string;
  algorithm?: AlgorithmName;
  burst?: number;
  name?: string;
  unit?: string;
  timeZone?: string;
}

/** Prepaid credit. Grants set how much there is, so it has no rate. */
export interface BalanceSpec extends Partial<Record<"limit" | "window" | "burst" | "timeZone", undefined>> {
  algorithm: "balance";
  name: string;
  unit?: string;
}

export type AnyLimitSpec = LimitSpec | BalanceSpec;

/** A limit that is ready to be applied. */
export interface Limit extends Rate {
  algorithm: AlgorithmName;
  /** What decisions and headers call it. */
  name: string;
  /** What its state is stored under. */
  slot: string;
  /** Absent for requests. */
  unit?: string;
}

export const isMonthly = (window: string): boolean => /^1 ?mo$/i.test(window.trim());
export const isWeekly = (window: string): boolean => /^1 ?w$/i.test(window.trim());

/** A window's usual spelling, and the fields that describe it. A balance has no window. */
function readWindow(window?: string): [string, Pick<Rate, "windowMs" | "weekly" | "monthly">] {
  if (window === undefined) return ["", { windowMs: 0 }];
  if (isMonthly(window)) return ["1mo", { windowMs: 31 * DAY_MS, monthly: true }];
  if (isWeekly(window)) return ["1w", { windowMs: 7 * DAY_MS, weekly: true }];
  const windowMs = durationMs(window);
  return [spellDuration(windowMs), { windowMs }];
}

/**
 * Resolves valid limits. `policy` is empty for inline limits, which count as one policy. A limit's state is stored
 * under its name, or else under its policy. A shadow policy's names are kept apart from those that are enforced.
 */
export function resolveLimits(specs: AnyLimitSpec[], policy = "", shadow = false): Limit[] {
  return specs.map((spec) => {
    const { limit = 0, algorithm = DEFAULT_ALGORITHM, burst = limit, name, timeZone } = spec;
    const unit = spec.unit === DEFAULT_UNIT ? undefined : spec.unit;
    const [spelling, window] = readWindow(spec.window);
    const label = spelling + (algorithm === DEFAULT_ALGORITHM ? "" : `-${algorithm}`) + (unit ? `/${unit}` : "");
    const namespace = (shadow ? "shadow" : "") + (ALGORITHMS[algorithm].kind ?? "");
    return {
      limit,
      ...window,
      burst,
      algorithm,
      name: name ?? (policy && specs.length === 1 ? policy : `${policy || "inline"}-${label}`),
      slot: name === undefined ? `${label}:${policy}` : `${namespace}:${name}`,
      ...(unit && { unit }),
      ...(timeZone && { timeZone }),
    };
  });
}

export const isConcurrency = ({ algorithm }: { algorithm?: string }): boolean => algorithm === "concurrency";
export const isBalance = ({ algorithm }: { algorithm?: string }): boolean => algorithm === "balance";

/** Whether a limit is a fixed window of one day, week or month. */
export const isOnCalendar = ({ algorithm, windowMs, weekly, monthly }: Limit): boolean =>
  Boolean(ALGORITHMS[algorithm].followsCalendar && (monthly ?? weekly ?? windowMs === DAY_MS));

/** The same limits, with their calendar windows moved to a caller's own zone and billing day. */
export function withCalendar(limits: Limit[], calendar: Calendar | undefined): Limit[] {
  if (!calendar) return limits;
  const { timeZone, billingDay } = calendar;
  return limits.map((limit) =>
    isOnCalendar(limit)
      ? { ...limit, ...(timeZone && { timeZone }), ...(billingDay && limit.monthly && { billingDay }) }
      : limit,
  );
}
