// What a run keeps in R2 as JSON: the inputs that it used, for good, and notes between its stages, while it runs.
import { digest } from "../../platform/crypto/digest.ts";
import type { Segment } from "../log/days.ts";
import type { Findings } from "../rules/rule.ts";
import { workPrefix } from "./work-files.ts";

const RECORD_FORMAT = 1;

export async function writeRecord(log: R2Bucket, key: string, content: unknown): Promise<void> {
  await log.put(key, JSON.stringify({ format: RECORD_FORMAT, content }));
}

/** Returns the content that stands. A failed try's write can land after the next try's, and must not replace it. */
export async function writeRecordOnce<Content>(log: R2Bucket, key: string, content: Content): Promise<Content> {
  const options = { onlyIf: { etagDoesNotMatch: "*" } };
  const written = await log.put(key, JSON.stringify({ format: RECORD_FORMAT, content }), options);
  return written === null ? readRecord(log, key) : content;
}

export async function readRecord<Content>(log: R2Bucket, key: string): Promise<Content> {
  const record = await log.get(key);
  if (!record) throw new Error(`The record ${key} is gone.`);
  return (await record.json<{ content: Content }>()).content;
}

export const segmentsKey = (runId: string, page: number): string => `recounts/${runId}/segments-${page}.json`;
export const readSegmentsPage = (log: R2Bucket, runId: string, page: number): Promise<Segment[]> =>
  readRecord(log, segmentsKey(runId, page));

/** The rings that a run found, with their videos' own names. It is kept, for audits. */
export const ringsKey = (runId: string): string => `recounts/${runId}/rings.json`;

export type Note = "shortlist" | "suspects";
export const noteKey = (runId: string, note: Note): string => `${workPrefix(runId)}${note}.json`;

/** Named by content, so that runs with the same holds and bots share one copy. */
export async function writeFindings(log: R2Bucket, findings: Findings): Promise<string> {
  const key = `recounts/findings/${await digest(JSON.stringify(findings), 16)}.json`;
  if (!(await log.head(key))) await writeRecord(log, key, findings);
  return key;
}
