import * as z from "zod";
import { dayOf } from "../time.ts";

const DATE = /^(\d{4})([-/]?)(\d{1,2})\2(\d{1,2})$/;
const DATE_TIME = /^([\d/-]+)[t ](\d\d):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?$/i;

/** Reads a date that has its year first, as `YYYY-MM-DD`. Other orders are ambiguous, and are not read. */
export function parseDay(text: string): string | undefined {
  const [, year, separator, month = "", date = ""] = DATE.exec(text.trim()) ?? [];
  if (!year || (!separator && month.length + date.length < 4)) return undefined;
  const day = `${year}-${month.padStart(2, "0")}-${date.padStart(2, "0")}`;
  const ms = Date.parse(day);
  return ms >= 0 && dayOf(ms) === day ? day : undefined;
}

/** Reads an ISO 8601 time with an offset, as milliseconds, or says what is wrong with it. */
export function parseTimestamp(text: string): number | { fault: string } {
  const [, date = "", hours, minutes, seconds = "00", fraction = "", zone] = DATE_TIME.exec(text.trim()) ?? [];
  const day = parseDay(date);
  const example = 'write it like "2027-03-10T10:00:00Z"';
  if (day && !zone) return { fault: `"${text}" has no UTC offset: ${example}` };
  const offset = zone && /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const ms = Date.parse(`${day}T${hours}:${minutes}:${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}${offset}`);
  return day && ms >= 0 ? ms : { fault: `"${text}" is not an ISO 8601 time since 1970: ${example}` };
}

const timeText = z.string({ error: 'must be an ISO 8601 text such as "2027-03-10T10:00:00Z"' }).max(64);

function toMs(text: string, context: z.RefinementCtx): number {
  const ms = parseTimestamp(text);
  if (typeof ms === "number") return ms;
  context.addIssue(ms.fault);
  return z.NEVER;
}

/** A time, read as milliseconds. */
export const timestamp = timeText.transform(toMs);

/** A time, or a date that stands for its UTC midnight. */
export const timestampOrDay = timeText.transform((text, context) => {
  const day = parseDay(text);
  return day ? Date.parse(day) : toMs(text, context);
});

/** A UTC day, read as `YYYY-MM-DD`. */
export const day = z
  .string()
  .max(64)
  .transform((text, context) => {
    const parsed = parseDay(text);
    if (!parsed) context.addIssue(`"${text}" is not a day: write it like "2027-03-10"`);
    return parsed ?? z.NEVER;
  });
