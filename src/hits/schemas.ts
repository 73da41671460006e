import * as z from "zod";
import { REASONS } from "../core/decision.ts";
import { RING_SECONDS } from "../platform/bounds/hits.ts";
import { MAX_BATCH_HITS } from "../platform/bounds/requests.ts";
import { MAX_TOP_KEYS } from "../platform/bounds/usage.ts";
import { flagInQuery, secret, text, whole, wholeInQuery, word } from "../platform/input/fields.ts";
import { day } from "../platform/input/timestamp.ts";

export const hit = z.strictObject({
  key: text,
  count: whole(1).optional().describe("By default 1."),
  at: whole(0, Number.MAX_SAFE_INTEGER).optional().describe("The Unix second of a late hit."),
  id: text.optional().describe("A repeat of this id on this key adds nothing, for at least an hour."),
  secret,
});
export type Hit = z.output<typeof hit>;

const batch = z
  .array(z.unknown())
  .max(MAX_BATCH_HITS, `holds at most ${MAX_BATCH_HITS} hits: send the rest in another call`)
  .pipe(z.array(hit));

export const hitsRequest = z.union([hit, batch], {
  error: 'must be a hit such as {"key": "home"}, or an array of hits',
});

export const recorded = z.object({ recorded: z.number().describe("The hits added.") });
export type Recorded = z.output<typeof recorded>;

export const countRequest = z.strictObject({
  key: text,
  window: whole(1, RING_SECONDS).optional(),
  series: z.boolean().optional(),
  secret,
});
export type CountRequest = z.output<typeof countRequest>;

export const countQuery = countRequest.extend({
  window: wholeInQuery(1, RING_SECONDS).optional(),
  series: flagInQuery,
  secret: flagInQuery,
});

export const hitCount = z.object({
  key: z.string(),
  window: z.number(),
  hits: z.number(),
  series: z.array(z.number()).optional().describe("One number a second, oldest first."),
  refused: z.array(z.number()).optional().describe("With `series`, the limit calls refused in each second."),
  lastRefusal: z
    .object({ at: z.string(), policy: z.string().describe("Empty for inline limits."), reason: z.enum(REASONS) })
    .nullable()
    .optional()
    .describe("With `series`, the latest refusal of the last day."),
});
export type HitCount = z.output<typeof hitCount>;

export const totalsRequest = z.strictObject({ key: text, secret });
export type TotalsRequest = z.output<typeof totalsRequest>;

export const totalsQuery = totalsRequest.extend({ secret: flagInQuery });

export const keyTotals = z.object({
  key: z.string(),
  hits: z.number(),
  allowed: z.number(),
  denied: z.number().describe("Refused calls, blocked ones included."),
  shadowed: z.number().describe("Calls that a policy in shadow mode would have refused."),
});
export type KeyTotals = z.output<typeof keyTotals>;

export const topKeysQuery = z.strictObject({
  by: word(["hits", "denied", "shadowed"]).default("hits"),
  day: day.optional().describe("By default today."),
  count: wholeInQuery(1, MAX_TOP_KEYS).default(50),
});

export const topKeys = z.object({ day: z.string(), keys: z.array(keyTotals) });

export const usageQuery = z.strictObject({
  day: day.describe("The first day, in UTC."),
  to: day.optional().describe("The last day. By default the first."),
  key: text.optional().describe("Only this key."),
  secret: flagInQuery,
  format: word(["json", "csv"]).default("json").describe("A CSV file has every row, with no pages."),
  cursor: z.string().max(4096).optional(),
});
export type UsageQuery = z.output<typeof usageQuery>;

/** What a cursor holds. */
export const usagePosition = z.union([
  z.strictObject({ day: z.int(), afterKey: z.string() }),
  z.strictObject({ day: z.int(), fromId: z.string().regex(/^[\w-]{5}/) }),
]);

export const usage = z.object({
  rows: z.array(
    z.object({
      day: z.string(),
      key: z.string().describe("The key as it is stored."),
      hits: z.number(),
      allowed: z.number(),
      denied: z.number(),
      used: z.record(z.string(), z.number()).describe("The cost that was charged, after settling, by unit."),
    }),
  ),
  cursor: z.string().optional(),
});
export type Usage = z.output<typeof usage>;
