import { writeSegment } from "../../journal/segment.ts";
import { MAX_IMPORT_DAYS, MAX_IMPORT_LINES } from "../../platform/bounds/payouts.ts";
import { READS_AT_ONCE } from "../../platform/bounds/recount.ts";
import { Problem } from "../../platform/input/problem.ts";
import { type FieldError, fieldErrors } from "../../platform/input/validate.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { DAY_MS } from "../../platform/time.ts";
import { chunks } from "../batches.ts";
import { markImported, readExpiredDays } from "../ledger/days-store.ts";
import { logExpired } from "./days.ts";
import { exportedLine, type ImportedLine, ownLine, toLoggedView } from "./line.ts";

function badLine(line: number, errors: FieldError[], status = 422, code = "invalid_input"): Problem {
  const faults = errors.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join("; ");
  return new Problem(status, code, `line ${line}: ${faults}. Nothing was stored.`, { line, errors });
}

function parseLine(text: string, number: number, nowMs: number): ImportedLine {
  const notAnObject = (message: string, status?: number, code?: string): Problem =>
    badLine(number, [{ field: "", message: `${message}: write one JSON object on each line` }], status, code);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw notAnObject(`is not valid JSON (${(error as SyntaxError).message})`, 400, "invalid_json");
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw notAnObject("is not an object");
  const { data, error } = ("v" in value ? exportedLine : ownLine).safeParse(value);
  if (error) throw badLine(number, fieldErrors(error, ""));
  if (Date.parse(data.at) > nowMs + DAY_MS) throw badLine(number, [{ field: "at", message: "is in the future" }]);
  return data;
}

/** Blank lines are passed over, but keep their numbers, so that a fault is where an editor shows it. */
function parseLines(body: string, nowMs: number): ImportedLine[] {
  const lines: ImportedLine[] = [];
  let number = 0;
  for (const [line] of body.matchAll(/[^\r\n]*(?:\r*\n|\r|$)/g)) {
    number++;
    const text = line.trim();
    if (text === "") continue;
    if (lines.length === MAX_IMPORT_LINES)
      throw new Problem(413, "too_many_lines", `The body is over ${MAX_IMPORT_LINES} lines. Send it in smaller parts.`);
    lines.push(parseLine(text, number, nowMs));
  }
  return lines;
}

/** Checks every line, and only then stores a segment for each day. The same body gives the same segments. */
export async function importLog(env: Env, body: string, nowMs: number): Promise<{ imported: number; days: string[] }> {
  const lines = parseLines(body, nowMs);
  const byDay = Map.groupBy(lines, ({ at }) => at.slice(0, 10));
  if (byDay.size > MAX_IMPORT_DAYS)
    throw new Problem(413, "too_many_days", `The body is over ${MAX_IMPORT_DAYS} days. Sort it by time, and split it.`);
  const days = [...byDay.keys()].sort();
  const [expired] = await readExpiredDays(env.DB, days);
  if (expired) throw logExpired(expired);

  const store = async ([day, some]: [string, ImportedLine[]]): Promise<void> => {
    let text = "";
    for (const line of some) text += `${JSON.stringify(await toLoggedView(env, line))}\n`;
    await writeSegment(env.VIEW_LOG, day, text, some.length);
  };
  for (const some of chunks(byDay, READS_AT_ONCE)) await Promise.all(some.map(store));
  await markImported(env.DB, days);
  return { imported: lines.length, days };
}
