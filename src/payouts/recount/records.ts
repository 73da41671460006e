// What a run keeps in R2 as JSON: the inputs that it used, for good, and notes between its stages, while it runs.
import { digest } from "../../platform/digest.ts";
import type { Segment } from "../log/days.ts";
import type { Findings } from "../rules/rule.ts";
import { workPrefix } from "./work-files.ts";

const RECORD_FORMAT = 1;

export async function writeRecord(log: R2Bucket, key: string, content: unknown): Promise<void> {
  await log.put(key, JSON.stringify({ format: RECORD_FORMAT, content }));
}

export async function findRecord<Content>(log: R2Bucket, key: string): Promise<Content | undefined> {
  return (await (await log.get(key))?.json<{ content: Content }>())?.content;
}

export async function readRecord<Content>(log: R2Bucket, key: string): Promise<Content> {
  const content = await findRecord<Content>(log, key);
  if (content === undefined) throw new Error(`The record ${key} is gone.`);
  return content;
}

export const segmentsKey = (runId: string, page: number): string => `recounts/${runId}/segments-${page}.json`;
export const readSegmentsPage = (log: R2Bucket, runId: string, page: number): Promise<Segment[]> =>
  readRecord(log, segmentsKey(runId, page));

export type Note = "shortlist" | "suspects" | "rings";
export const noteKey = (runId: string, note: Note): string => `${workPrefix(runId)}${note}.json`;

/** Named by content, so that runs with the same holds and bots share one copy. */
export async function writeFindings(log: R2Bucket, findings: Findings): Promise<string> {
  const key = `recounts/findings/${await digest(JSON.stringify(findings), 16)}.json`;
  if (!(await log.head(key))) await writeRecord(log, key, findings);
  return key;
}
