import * as z from "zod";
import { recount } from "../payouts/schemas.ts";

export const health = z.object({
  backlog: z
    .object({
      ageMs: z.number().describe("How long the oldest entry or view has waited in a journal. 0 when none waits."),
      totals: z.number(),
      views: z.number(),
    })
    .nullable(),
  degraded: z.object({ thisHour: z.number(), lastDay: z.number() }).nullable(),
  lastRecount: recount
    .nullable()
    .describe("The newest final run of the latest day that has one. Null before the first."),
  openHolds: z.number().nullable(),
  unreachable: z.array(z.string()).describe("The figures that could not be read, and are null."),
});
export type Health = z.output<typeof health>;
