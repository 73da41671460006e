import * as z from "zod";
import { whole } from "../platform/fields.ts";
import { day } from "../platform/timestamp.ts";

export const payoutSettings = z.strictObject({
  currency: z
    .string()
    .trim()
    .toUpperCase()
    .regex(/^[A-Z]{3}$/, 'must be a code such as "USD"')
    .default("USD"),
  microsPerView: whole(0, 1_000_000).optional(),
  from: day.optional(),
});
