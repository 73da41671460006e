import { digest } from "../platform/crypto/digest.ts";

export const LOG_FORMAT = 1;

/** Hive-style, so that DuckDB and Spark read the day as a column. */
export const dayPrefix = (day: string): string => `day=${day}/`;

/** The name is a hash of the lines, so writing them again changes nothing. */
export const segmentKey = async (day: string, lines: string): Promise<string> =>
  `${dayPrefix(day)}${await digest(lines, 16)}.jsonl.gz`;

/** Stores JSON lines, each ending in a newline, as one gzipped segment of the log. False means that `onlyIf` failed. */
export async function putSegment(
  log: R2Bucket,
  key: string,
  lines: string,
  views: number,
  onlyIf?: R2Conditional,
): Promise<boolean> {
  const gzipped = new Blob([lines]).stream().pipeThrough(new CompressionStream("gzip"));
  const stored = await log.put(key, await new Response(gzipped).arrayBuffer(), {
    onlyIf,
    httpMetadata: { contentType: "application/gzip" },
    customMetadata: { format: String(LOG_FORMAT), views: String(views), characters: String(lines.length) },
  });
  return stored !== null;
}

export async function writeSegment(log: R2Bucket, day: string, lines: string, views: number): Promise<string> {
  const key = await segmentKey(day, lines);
  await putSegment(log, key, lines, views);
  return key;
}

/** The JSON lines of a segment. */
export const readSegment = (segment: R2ObjectBody): Promise<string> =>
  new Response(segment.body.pipeThrough(new DecompressionStream("gzip"))).text();
