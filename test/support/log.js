import { env } from "cloudflare:workers";
import { readSegment } from "../../src/journal/segment.ts";

/** A video's lines in the R2 log. */
export async function logged(video) {
  const lines = [];
  for (const { key } of (await env.VIEW_LOG.list({ prefix: "day=" })).objects) {
    const text = await readSegment(await env.VIEW_LOG.get(key));
    lines.push(
      ...text
        .trimEnd()
        .split("\n")
        .map((line) => ({ ...JSON.parse(line), segment: key })),
    );
  }
  return lines.filter((line) => line.video === video);
}
