import { readStrictText } from "../../http/body.ts";
import { route } from "../../http/route.ts";
import { dayPrefix, readSegment } from "../../journal/segment.ts";
import { EXPORT_BYTES, EXPORT_PAGES, MAX_IMPORT_BYTES } from "../../platform/bounds/payouts.ts";
import { batches } from "../batches.ts";
import { readExpiredDays } from "../ledger/days-store.ts";
import * as schemas from "../schemas.ts";
import { textStream } from "../text-stream.ts";
import { getSegment, listSegments, logExpired, type Segment, UNLISTED } from "./days.ts";
import { importLog } from "./import.ts";

const JSON_LINES = "application/x-ndjson";
const viewLog = { path: "/admin/log", access: "admin", failures: { 409: "The day's log has expired" } } as const;

async function* linesOf(log: R2Bucket, segments: Segment[]): AsyncGenerator<string> {
  for (const { key } of segments) yield await readSegment(await getSegment(log, key));
}

export const logRoutes = [
  route(
    {
      ...viewLog,
      method: "POST",
      summary: "Add past views to the log, as up to 10,000 JSON lines",
      consumes: JSON_LINES,
      reply: schemas.importReceipt,
    },
    async (_, c) => importLog(c.env, await readStrictText(c, MAX_IMPORT_BYTES), Date.now()),
  ),
  route(
    {
      ...viewLog,
      method: "GET",
      summary: "Export a day's log. Past 5,000 segments or 64 MiB of them, the Link header leads to the rest",
      query: schemas.logQuery,
      produces: [JSON_LINES],
    },
    async ({ query: { day, cursor } }, c) => {
      if ((await readExpiredDays(c.env.DB, [day])).length > 0) throw logExpired(day);
      const listed: Segment[] = [];
      const from = { ...UNLISTED, lastKey: cursor ? dayPrefix(day) + cursor : "" };
      const listing = await listSegments(c.env.VIEW_LOG, day, from, EXPORT_PAGES, async (page) => {
        listed.push(...page);
        return page;
      });
      const [segments = []] = batches(listed, ({ bytes }) => bytes, EXPORT_BYTES);
      const ended = listing.ended && segments.length === listed.length;
      const next = new URLSearchParams({ day, cursor: segments.at(-1)?.key.slice(dayPrefix(day).length) ?? "" });
      return new Response(textStream(linesOf(c.env.VIEW_LOG, segments)), {
        headers: { "content-type": JSON_LINES, ...(!ended && { link: `</admin/log?${next}>; rel="next"` }) },
      });
    },
  ),
];
