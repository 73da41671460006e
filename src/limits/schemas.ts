import * as z from "zod";
import { limitList, limitSpec } from "../config/settings/policies.ts";
import { type Decision, REASONS } from "../core/decision.ts";
import { MAX_BATCH_HITS } from "../platform/bounds/requests.ts";
import { parseAddress } from "../platform/input/address.ts";
import { flagInQuery, secret, text, whole } from "../platform/input/fields.ts";

const policy = z
  .union([text, limitSpec, limitList], {
    error: 'must be a name, a limit such as {"limit": 10, "window": "1s"}, or an array of limits',
  })
  .describe("A configured policy's name, one inline limit, or several that are charged all or none.");

const cost = whole(0).describe("By default 1.");
const address = z
  .string()
  .refine((value) => parseAddress(value) !== undefined, "must be an IPv4 or IPv6 address")
  .optional()
  .describe("The caller's address, for the ranges in the policy's lists. It is not stored.");

/** A key, or one of the gate's callers. */
const subject = z.strictObject({
  key: text.optional(),
  secret,
  site: text.optional().describe("With `rule` and `identity`, in place of `key`: the site's host."),
  rule: text.optional().describe("The rule's name."),
  identity: z
    .string()
    .min(1)
    .max(16_384)
    .optional()
    .describe(
      "The address or credential. Join combined ones with +. Write header:NAME=VALUE for a header that holds an address.",
    ),
});
export type Subject = z.output<typeof subject>;

/** Compiled, because it checks the busiest call. */
export const limitRequest = z.compile(
  z.strictObject({
    key: text,
    policy: policy.optional(),
    cost: cost.optional(),
    id: text
      .optional()
      .describe("A repeat of this id gets its first allowed decision again, uncharged, for at least an hour."),
    secret,
    address,
  }),
);
export const batchRequest = z
  .array(z.unknown(), { error: 'must be an array of limit calls, such as [{"key": "ada"}]' })
  .max(MAX_BATCH_HITS, `holds at most ${MAX_BATCH_HITS} calls: send the rest in another batch`)
  .pipe(z.array(limitRequest));
export const peekRequest = subject.extend({ policy: policy.optional(), cost: cost.optional(), address });
export const settleRequest = z.strictObject({ key: text, id: text, cost: whole(0).describe("0 is a refund."), secret });
export const resetRequest = subject.extend({ policy: policy.optional() });
export const assignRequest = subject.extend({ policy: text.nullable().describe("Null undoes the assignment.") });

export type LimitRequest = z.output<typeof limitRequest>;
export type PeekRequest = z.output<typeof peekRequest>;
export type SettleRequest = z.output<typeof settleRequest>;
export type ResetRequest = z.output<typeof resetRequest>;
export type AssignRequest = z.output<typeof assignRequest>;

const budget = { limit: z.number(), remaining: z.number(), resetMs: z.number(), retryAfterMs: z.number().nullable() };

export const decision = z.object({
  allowed: z.boolean(),
  reason: z.enum(REASONS),
  ...budget,
  delayMs: z.number(),
  limits: z.array(
    z.object({
      name: z.string(),
      ...budget,
      windowMs: z.number(),
      nextMs: z.number(),
      unit: z.string().optional().describe("Absent for requests."),
      kind: z.enum(["concurrency", "balance"]).optional().describe("Absent for a rate."),
    }),
  ),
  holdsPlace: z.literal(true).optional().describe("The call holds a place in flight: release it when it ends."),
  shadow: z.literal(true).optional().describe("The policy is in shadow mode."),
  index: z.number().optional().describe("With `all`, the entry that the figures describe."),
}) satisfies z.ZodType<Decision>;

const batchDecision = decision.extend({
  reason: z.enum([...REASONS, "error"]),
  error: z
    .object({ code: z.string(), detail: z.string() })
    .optional()
    .describe("The problem that POST /limit would have answered with, such as id_conflict. Nothing was charged."),
});
export type BatchDecision = z.output<typeof batchDecision>;
export const batchDecisions = z.object({ decisions: z.array(batchDecision) });

export const settled = z.object({
  cost: z.number().describe("The cost that stands."),
  applied: z.boolean().describe("False when the id had been settled before."),
});

export const wasReset = z.object({ reset: z.literal(true) });

export const assignment = z.object({
  key: z.string().describe("The key as it is stored."),
  policy: z.string().nullable(),
  timeZone: z.string().optional(),
  billingDay: z.number().optional(),
});
export type Assignment = z.output<typeof assignment>;

export const assignmentsQuery = z.strictObject({
  key: text.optional(),
  secret: flagInQuery,
  policy: text.optional(),
  cursor: text.optional(),
});
export const assignments = z.object({ assignments: z.array(assignment), cursor: z.string().optional() });
