import * as z from "zod";
import { DAY_MS, dayOf } from "../time.ts";
import { zoneOffsetMs } from "./time-zone.ts";

const DATE = /^(\d{4})([-/]?)(\d{1,2})\2(\d{1,2})$/;
const DATE_TIME =
  /^([\d/-]+)(?:t|,? +)(\d\d|\d(?=:)):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?(?:\s?([ap])m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$/i;

/** Reads a date that has its year first, as `YYYY-MM-DD`. Other orders are ambiguous, and are not read. */
export function parseDay(text: string): string | undefined {
  const [, year, separator, month = "", date = ""] = DATE.exec(text.trim()) ?? [];
  if (!year || (!separator && month.length + date.length < 4)) return undefined;
  const day = `${year}-${month.padStart(2, "0")}-${date.padStart(2, "0")}`;
  const ms = Date.parse(day);
  return ms >= 0 && dayOf(ms) === day ? day : undefined;
}

/** The time zone of times that have no offset, or what to tell someone who sends one. */
export type LocalTimes = { timeZone: string } | { advice: string };

const EXAMPLE = 'write it like "2027-03-10T10:00:00Z"';

/** A clock time that comes twice is read as the first. One that the clocks skip is read with the offset before. */
function fromLocal(clockMs: number, timeZone: string): number {
  const [before, after] = [zoneOffsetMs(timeZone, clockMs - DAY_MS), zoneOffsetMs(timeZone, clockMs + DAY_MS)];
  const fits = (offsetMs: number): boolean => zoneOffsetMs(timeZone, clockMs - offsetMs) === offsetMs;
  return clockMs - (before === after || fits(before) || !fits(after) ? before : after);
}

/** NaN for an hour that a 12-hour clock does not have. */
function hourOfDay(hours: number, half: string | undefined): number {
  if (!half) return hours;
  return hours >= 1 && hours <= 12 ? (hours % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number.NaN;
}

/** Reads an ISO 8601 time, as milliseconds, or says what is wrong with it. */
export function parseTimestamp(text: string, local: LocalTimes = { advice: EXAMPLE }): number | { fault: string } {
  const [, date = "", hours, minutes, seconds = "00", fraction = "", half, zone] = DATE_TIME.exec(text.trim()) ?? [];
  const day = parseDay(date);
  const hour = String(hourOfDay(Number(hours), half)).padStart(2, "0");
  const offset = zone && /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const ms = Date.parse(`${day}T${hour}:${minutes}:${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}${offset}`);
  if (!day || !(ms >= 0))
    return { fault: `"${text}" is not an ISO 8601 time since 1970, with the year first: ${EXAMPLE}` };
  if (zone) return ms;
  return "timeZone" in local
    ? fromLocal(ms, local.timeZone)
    : { fault: `"${text}" has no UTC offset: ${local.advice}` };
}

const timeText = z.string({ error: 'must be an ISO 8601 text such as "2027-03-10T10:00:00Z"' }).max(64);

function toMs(text: string, context: z.RefinementCtx, local?: LocalTimes): number {
  const ms = parseTimestamp(text, local);
  if (typeof ms === "number") return ms;
  context.addIssue(ms.fault);
  return z.NEVER;
}

/** A time, read as milliseconds. */
export const timestampIn = (local?: LocalTimes) => timeText.transform((text, context) => toMs(text, context, local));
export const timestamp = timestampIn();

/** A time, or a date that stands for its UTC midnight. */
export const timestampOrDayIn = (local?: LocalTimes) =>
  timeText.transform((text, context) => {
    const day = parseDay(text);
    return day ? Date.parse(day) : toMs(text, context, local);
  });
export const timestampOrDay = timestampOrDayIn();

/** A UTC day, read as `YYYY-MM-DD`. */
export const day = z
  .string()
  .max(64)
  .transform((text, context) => {
    const parsed = parseDay(text);
    if (!parsed) context.addIssue(`"${text}" is not a day: write it like "2027-03-10"`);
    return parsed ?? z.NEVER;
  });
