import * as z from "zod";
import { duration } from "../../platform/input/duration.ts";
import { whole } from "../../platform/input/fields.ts";
import { day } from "../../platform/input/timestamp.ts";
import { DAY_MS } from "../../platform/time.ts";

export const payoutSettings = z.strictObject({
  currency: z
    .string()
    .trim()
    .toUpperCase()
    .regex(/^[A-Z]{3}$/, 'must be a code such as "USD"')
    .default("USD"),
  microsPerView: whole(0, 100_000_000).optional().describe("Millionths of the currency. A day keeps its first rate."),
  from: day.optional().describe("Earlier days count, but never pay."),
  lookBack: duration(DAY_MS, 366 * DAY_MS)
    .default("45d")
    .describe("How long the nightly recount watches a day for changes."),
  logRetention: duration(7 * DAY_MS, 36_600 * DAY_MS)
    .optional()
    .describe("How long a day's log is kept. By default for ever."),
  ringAccounts: whole(100).default(1000).describe("The fewest new accounts that make a ring."),
  anonymousPerAddress: whole(1).default(20).describe("Anonymous views that one address earns a video in an hour."),
});

export type PayoutSettings = z.output<typeof payoutSettings>;

export const isBeforePayouts = ({ from }: PayoutSettings, day: string): boolean => from !== undefined && day < from;
