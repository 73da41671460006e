import * as z from "zod";
import { MAX_AMOUNT } from "../platform/bounds/requests.ts";
import { text, wholeInQuery, word } from "../platform/input/fields.ts";
import { day, parseDay } from "../platform/input/timestamp.ts";
import { DROP_REASONS } from "./reasons.ts";

const dropped = z.partialRecord(z.enum(DROP_REASONS), z.number()).describe("Unpaid views by reason.");
const cursor = z.string().optional().describe("Present while there is more. Send it back as `cursor`.");
const cursorInQuery = z.string().max(4096).optional();
export const pageQuery = z.strictObject({ cursor: cursorInQuery });

// Bots

export const BOT_KINDS = ["device", "viewer", "pseudonym"] as const;

export const loggedPseudonym = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\da-f]{32}$/, "must be 32 hex digits, as the log has it");

export const botRequest = z
  .strictObject({
    device: text.optional(),
    viewer: text.optional(),
    pseudonym: loggedPseudonym.optional().describe("A logged `viewer`, `device` or `address`."),
  })
  .refine((named) => Object.keys(named).length === 1, { error: "must name one of device, viewer and pseudonym" });
export type BotRequest = z.output<typeof botRequest>;

export const bot = z.object({
  pseudonym: z.string(),
  kind: z.enum(BOT_KINDS).describe("How it was named."),
  listedAt: z.string(),
});
export type Bot = z.output<typeof bot>;
export const bots = z.object({ bots: z.array(bot), cursor });
export const botRemoval = z.object({
  pseudonym: z.string(),
  removed: z.boolean().describe("False if it was not listed."),
});

// The log

export const logQuery = z.strictObject({ day, cursor: text.optional() });
export const importReceipt = z.object({ imported: z.number(), days: z.array(z.string()) });

// Recounts

export const recountRequest = z.strictObject({ day });
export const recountTicket = z.object({ id: z.string() });
export const recountPath = z.strictObject({ id: text });
const numberedCursor = wholeInQuery(0, MAX_AMOUNT).optional();
export const recountsQuery = z.strictObject({ day: day.optional(), cursor: numberedCursor });
export const segmentsQuery = z.strictObject({ cursor: numberedCursor });

export const RECOUNT_STAGES = ["plan", "shuffle", "rings", "count", "post", "done"] as const;

export const recountProgress = z.object({
  stage: z.enum(RECOUNT_STAGES),
  done: z.number().describe("Tasks that have finished."),
  total: z.number().describe("Tasks planned so far. Each pass adds its own."),
});
export type RecountProgress = z.output<typeof recountProgress>;

export const ruleSettings = z.object({
  ringAccounts: z.number(),
  anonymousPerAddress: z.number(),
  anonymousPaid: z.boolean(),
  beforePayouts: z.boolean(),
});
export type RuleSettings = z.output<typeof ruleSettings>;

export const recountInputs = z.object({
  segments: z.number(),
  logDigest: z.string().describe("Changes when a segment is added or removed."),
  holdsDigest: z.string(),
  botsRevision: z.number(),
  ownersRevision: z.number(),
  findings: z.string().describe("The R2 key of the holds and bots that the run applied."),
  rulesVersion: z.number(),
  rules: ruleSettings,
});
export type RecountInputs = z.output<typeof recountInputs>;

export const recount = z.object({
  id: z.string(),
  day: z.string(),
  status: z.enum(["running", "complete", "failed"]),
  final: z.boolean().describe("False for a preview, which changes nothing."),
  trigger: z.enum(["manual", "cron"]),
  logged: z.number().describe("payable + all of dropped. 0 until the run is complete."),
  payable: z.number(),
  dropped,
  superseded: z.boolean().describe("A newer run of the day posted first, so the ledger has that run's figures."),
  unpaidBecause: z
    .enum(["no_rate", "other_currency"])
    .nullable()
    .describe("Why a final run corrected the public counts, but left the ledger alone."),
  progress: recountProgress,
  inputs: recountInputs.nullable().describe("Null until the run has planned."),
  error: z.string().nullable(),
  startedAt: z.string(),
  updatedAt: z.string(),
  finishedAt: z.string().nullable(),
});
export type Recount = z.output<typeof recount>;
export const recounts = z.object({ recounts: z.array(recount), cursor });
export const recountSegments = z.object({ segments: z.array(z.string()), cursor });

// Statements

export const month = z
  .string()
  .max(64)
  .transform((spelled, context) => {
    const [, year, number] = /^(\d{4})[-/]?(\d{1,2})$/.exec(spelled.trim()) ?? [];
    const first = parseDay(`${year}-${number}-01`);
    if (!first) context.addIssue(`"${spelled}" is not a month: write it like "2027-03"`);
    return first?.slice(0, 7) ?? z.NEVER;
  });
export const monthPath = z.strictObject({ month });

export const statementQuery = z.strictObject({
  format: word(["json", "csv"]).default("json").describe("CSV holds every row, and has no pages."),
  creator: text.optional(),
  cursor: cursorInQuery,
});

export const statementRow = z.object({
  creator: z.string(),
  views: z.number().describe("The net of this month's entries."),
  micros: z.number().describe("The net of this month's entries, in millionths of the currency."),
  adjustmentMicros: z.number().describe("The part of `micros` that corrects closed months."),
  carriedInMicros: z.number().describe("A fraction or a debt from earlier months."),
  payMinorUnits: z.number().describe("What to pay once the month is closed, in cents or the like. Never negative."),
  carriedOutMicros: z.number(),
});
export type StatementRow = z.output<typeof statementRow>;

export const monthSummary = z.object({ month: z.string(), closed: z.boolean(), closedAt: z.string().nullable() });
export type MonthSummary = z.output<typeof monthSummary>;
export const months = z.object({ months: z.array(monthSummary).describe("Newest first.") });

export const closedMonth = monthSummary.extend({
  currency: z.string(),
  minorUnitDigits: z.number().describe("2 for USD, 0 for JPY."),
});
export type MonthHeader = z.output<typeof closedMonth>;

export const statement = closedMonth.extend({
  unassignedViews: z.number().describe("Payable views of videos that have no creator."),
  creators: z.array(statementRow),
  cursor,
});
export type Statement = z.output<typeof statement>;

export const videoRow = z.object({
  creator: z.string().nullable().describe("Null for unassigned views."),
  video: z.string(),
  logged: z.number().describe("views + all of dropped."),
  views: z.number(),
  micros: z.number(),
  adjustmentMicros: z.number(),
  dropped,
});
export type VideoRow = z.output<typeof videoRow>;
export const videoStatement = closedMonth.extend({ videos: z.array(videoRow), cursor });
