import { durationMs, spellDuration } from "../platform/input/duration.ts";
import { DAY_MS } from "../platform/time.ts";
import type { Rate } from "./algorithms/algorithm.ts";
import { type AlgorithmName, DEFAULT_ALGORITHM } from "./algorithms/index.ts";

/** A limit as it is written in the configuration or in a call. */
export interface LimitSpec {
  limit: number;
  window: string;
  algorithm?: AlgorithmName;
  burst?: number;
  name?: string;
}

/** A limit that is ready to be applied. */
export interface Limit extends Rate {
  algorithm: AlgorithmName;
  /** What decisions and headers call it. */
  name: string;
  /** What its state is stored under. */
  slot: string;
}

export const isMonthly = (window: string): boolean => /^1 ?mo$/i.test(window.trim());

/** Resolves valid limits. `policy` is empty for inline limits, which count as one policy. */
export function resolveLimits(specs: LimitSpec[], policy = ""): Limit[] {
  return specs.map(({ limit, window, algorithm = DEFAULT_ALGORITHM, burst = limit, name }) => {
    const monthly = isMonthly(window);
    const windowMs = monthly ? 31 * DAY_MS : durationMs(window);
    const spelling = monthly ? "1mo" : spellDuration(windowMs);
    const label = algorithm === DEFAULT_ALGORITHM ? spelling : `${spelling}-${algorithm}`;
    return {
      limit,
      windowMs,
      burst,
      ...(monthly && { monthly }),
      algorithm,
      name: name ?? (policy && specs.length === 1 ? policy : `${policy || "inline"}-${label}`),
      slot: name === undefined ? `${label}:${policy}` : `:${name}`,
    };
  });
}
