import * as z from "zod";
import { ALGORITHM_NAMES, ALGORITHMS, DEFAULT_ALGORITHM } from "../../core/algorithms/index.ts";
import { isMonthly, type LimitSpec, resolveLimits } from "../../core/limit.ts";
import { MAX_LIMITS_PER_POLICY, MAX_TIMEOUT_MS, MAX_WINDOW_MS } from "../../platform/bounds/limits.ts";
import { rangeFault } from "../../platform/input/address.ts";
import { duration, durationFault, durationText } from "../../platform/input/duration.ts";
import { text, whole, word } from "../../platform/input/fields.ts";

function* limitFaults({ limit, window, algorithm = DEFAULT_ALGORITHM, burst }: LimitSpec): Generator<[string, string]> {
  const { minBurst, maxLimit, takesMonths } = ALGORITHMS[algorithm];
  const windowFault = durationFault(window, 1, MAX_WINDOW_MS);
  if (/mo$/i.test(window.trim())) {
    if (!takesMonths || !isMonthly(window))
      yield ["window", 'a calendar month is "1mo", with the algorithm "fixed-window"'];
  } else if (windowFault) yield ["window", windowFault];
  if (maxLimit !== undefined && limit > maxLimit) {
    yield [
      "limit",
      `can be at most ${maxLimit} with "${algorithm}", which keeps every call: use "sliding-window" above that`,
    ];
  }
  if (burst === undefined) return;
  if (minBurst === undefined) yield ["burst", `has no meaning for "${algorithm}": remove it, or use a bucket`];
  else if (burst < minBurst) yield ["burst", `must be at least ${minBurst} for "${algorithm}"`];
}

const isSound = ({ issues }: { issues: unknown[] }): boolean => issues.length === 0;

export const limitSpec = z
  .strictObject({
    limit: whole(1),
    window: durationText,
    algorithm: word(ALGORITHM_NAMES).optional(),
    burst: whole(0).optional().describe("What a bucket holds. By default `limit`."),
    name: text.optional().describe("Limits with one name share their state, across policies."),
  })
  .superRefine(
    (spec, context) => {
      for (const [field, message] of limitFaults(spec)) context.addIssue({ code: "custom", path: [field], message });
    },
    { when: isSound },
  );

export const limitList = z
  .array(limitSpec)
  .min(1, "needs at least one limit")
  .max(MAX_LIMITS_PER_POLICY, `holds at most ${MAX_LIMITS_PER_POLICY} limits`)
  .refine((specs) => new Set(resolveLimits(specs).map(({ slot }) => slot)).size === specs.length, {
    error: "has two limits that would share one state: give each its own name, or its own window",
    when: isSound,
  });

const callers = z.array(
  text.superRefine((entry, context) => {
    const message = rangeFault(entry);
    if (message) context.addIssue({ code: "custom", message });
  }),
);

const policy = z
  .strictObject({
    limits: limitList,
    overrides: z.record(text, z.strictObject({ limits: limitList })).default({}),
    exempt: callers.default([]).describe("Keys, addresses and ranges that are never limited."),
    blocked: callers.default([]).describe("Keys, addresses and ranges that are always refused."),
    onFailure: word(["open", "closed"]).default("open"),
    timeout: duration(1, MAX_TIMEOUT_MS).default("1s"),
    shadow: z.boolean().default(false).describe("Allow every call, and mark the ones that would be refused."),
    consistency: word(["exact", "leased"]).default("exact"),
    totals: z.boolean().default(true).describe("Whether calls are added to the key's totals in D1."),
    assignable: z.boolean().default(true).describe("Whether a caller's assigned plan replaces this policy."),
  })
  .refine(
    ({ consistency, limits, overrides }) =>
      consistency === "exact" ||
      [{ limits }, ...Object.values(overrides)]
        .flatMap((set) => set.limits)
        .every(({ algorithm = DEFAULT_ALGORITHM }) => !ALGORITHMS[algorithm].delayMs),
    {
      path: ["consistency"],
      error: 'cannot be "leased" with a leaky bucket, which gives each call its own turn',
      when: isSound,
    },
  );

export type PolicySettings = z.output<typeof policy>;

/** A policy with these limits, and every other setting at its default. */
export const plainPolicy = (limits: LimitSpec[]): PolicySettings => policy.parse({ limits });

export const policySettings = z.record(text, policy).transform(
  (policies): Record<string, PolicySettings> => ({
    default: plainPolicy([{ limit: 100, window: "1m" }]),
    ...policies,
  }),
);

export const headerSettings = z
  .array(word(["draft-10", "draft-12", "x-ratelimit"]))
  .refine(
    (styles) => !(styles.includes("draft-10") && styles.includes("draft-12")),
    "can name only one of the two drafts",
  );
