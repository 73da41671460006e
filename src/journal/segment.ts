import { digest } from "../platform/crypto/digest.ts";

export const LOG_FORMAT = 1;

/** Hive-style, so that DuckDB and Spark read the day as a column. */
export const dayPrefix = (day: string): string => `day=${day}/`;

/**
 * Stores JSON lines, each ending in a newline, as one gzipped segment of the log. The name is a hash
 * of the lines, so writing them again changes nothing.
 */
export async function writeSegment(log: R2Bucket, day: string, lines: string, views: number): Promise<string> {
  const name = `${dayPrefix(day)}${await digest(lines, 16)}.jsonl.gz`;
  const gzipped = new Blob([lines]).stream().pipeThrough(new CompressionStream("gzip"));
  await log.put(name, await new Response(gzipped).arrayBuffer(), {
    httpMetadata: { contentType: "application/gzip" },
    customMetadata: { format: String(LOG_FORMAT), views: String(views), characters: String(lines.length) },
  });
  return name;
}

/** The JSON lines of a segment. */
export const readSegment = (segment: R2ObjectBody): Promise<string> =>
  new Response(segment.body.pipeThrough(new DecompressionStream("gzip"))).text();
