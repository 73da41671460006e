import { dayPrefix, LOG_FORMAT } from "../../journal/segment.ts";
import { digest } from "../../platform/crypto/digest.ts";

/** The name that a journal gives these lines. */
export const segmentKey = async (day: string, lines: string): Promise<string> =>
  `${dayPrefix(day)}${await digest(lines, 16)}.jsonl.gz`;

/** Stores JSON lines as a segment under a given name, if the condition holds. */
export async function putSegment(log: R2Bucket, key: string, lines: string, views: number, onlyIf: R2Conditional) {
  const gzipped = new Blob([lines]).stream().pipeThrough(new CompressionStream("gzip"));
  await log.put(key, await new Response(gzipped).arrayBuffer(), {
    onlyIf,
    httpMetadata: { contentType: "application/gzip" },
    customMetadata: { format: String(LOG_FORMAT), views: String(views), characters: String(lines.length) },
  });
}
