import * as z from "zod";
import { MAX_JOURNALS } from "../../platform/bounds/delivery.ts";
import { duration } from "../../platform/input/duration.ts";
import { whole } from "../../platform/input/fields.ts";
import { DAY_MS, HOUR_MS, SECOND_MS } from "../../platform/time.ts";

export const storageSettings = z.strictObject({
  journals: whole(1, MAX_JOURNALS).default(4).describe("Objects that gather totals and views for D1 and R2."),
  flushInterval: duration(SECOND_MS, HOUR_MS)
    .default("30s")
    .describe("How long a key gathers totals before sending them."),
  totalsRetention: duration(7 * DAY_MS, 3660 * DAY_MS)
    .default("35d")
    .describe("How long a key's totals are kept by day. Older days are folded into one row, and still count."),
  journalBacklog: whole(1, 20_000_000).default(5_000_000).describe("Views that one journal holds while R2 is away."),
  videoBacklog: whole(1, 5_000_000).default(100_000).describe("Views that a video or shard holds for its journal."),
});

export type StorageSettings = z.output<typeof storageSettings>;
