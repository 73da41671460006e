// The package's `tallygate/core`: the counters and algorithms that the Worker runs, for any runtime.
import type * as z from "zod";
import { limitList, limitSpec } from "./config/settings/policies.ts";
import type { Decision } from "./core/decision.ts";
import { type LimitSpec, resolveLimits } from "./core/limit.ts";
import { peek, type Slots, take } from "./core/slots.ts";
import { MAX_WINDOW_MS } from "./platform/bounds/limits.ts";
import { MAX_AMOUNT } from "./platform/bounds/requests.ts";
import { fieldErrors } from "./platform/input/validate.ts";

export type { AlgorithmName } from "./core/algorithms/index.ts";
export type { HitCounter } from "./core/counters/counter.ts";
export { QueueCounter } from "./core/counters/queue.ts";
export { Ring } from "./core/counters/ring.ts";
export { RunningTotalRing } from "./core/counters/running-total.ts";
export { StripedCounter } from "./core/counters/striped.ts";
export type { Decision, LimitStatus } from "./core/decision.ts";
export type { LimitSpec };

declare const opaque: unique symbol;

/** What one caller has used. It is never changed in place. `undefined` stands for a caller who has used nothing. */
export interface LimitState {
  readonly [opaque]: true;
}

export interface Limits {
  /** Spends `cost`, by default 1, from every limit or from none. Keep the returned state for the next call. */
  take(state: LimitState | undefined, nowMs: number, cost?: number): { decision: Decision; state: LimitState };
  /** Decides as `take` would, and spends nothing. */
  peek(state: LimitState | undefined, nowMs: number, cost?: number): Decision;
}

/** Leaves a whole window before the last time that a Date can hold. */
const MAX_TIME_MS = 8.64e15 - MAX_WINDOW_MS;

function parse<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = fieldErrors(result.error, "limits").map(({ field, message }) => `${field}: ${message}`);
  throw new RangeError(faults.join("; "));
}

function whole(name: string, value: number, max: number): number {
  if (Number.isInteger(value) && value >= 0 && value <= max) return value;
  throw new RangeError(`${name}: must be a whole number from 0 to ${max}`);
}

function slotsOf(state: LimitState | undefined): Slots {
  const slots: unknown = state ?? new Map();
  if (slots instanceof Map) return slots;
  throw new TypeError("state: must be undefined, or the state that take returned");
}

/** Checks one limit, or several that are charged together, and returns the pure functions that apply them. */
export function defineLimits(specs: LimitSpec | LimitSpec[]): Limits {
  const limits = resolveLimits(Array.isArray(specs) ? parse(limitList, specs) : [parse(limitSpec, specs)]);
  const checked = (state: LimitState | undefined, nowMs: number, cost = 1) =>
    [slotsOf(state), limits, whole("cost", cost, MAX_AMOUNT), whole("nowMs", nowMs, MAX_TIME_MS)] as const;
  return {
    take(...call) {
      const { decision, slots } = take(...checked(...call));
      return { decision, state: slots as unknown as LimitState };
    },
    peek: (...call) => peek(...checked(...call)),
  };
}
