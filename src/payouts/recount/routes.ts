import { currentConfig } from "../../config/cache.ts";
import { route } from "../../http/route.ts";
import { PAGE_ROWS } from "../../platform/bounds/requests.ts";
import { Problem } from "../../platform/input/problem.ts";
import { readExpiredDays } from "../ledger/days-store.ts";
import { logExpired } from "../log/days.ts";
import * as schemas from "../schemas.ts";
import { readSegmentsPage } from "./records.ts";
import { listRecounts, readRecount } from "./runs-store.ts";
import { startRecount } from "./start.ts";

async function requireRecount(db: D1Database, id: string): Promise<schemas.Recount> {
  const recount = await readRecount(db, id, Date.now());
  if (recount) return recount;
  throw new Problem(404, "unknown_recount", "id: there is no such recount. GET /admin/recounts lists them.");
}

const allRecounts = { path: "/admin/recounts", access: "admin" } as const;
const oneRecount = {
  method: "GET",
  access: "admin",
  params: schemas.recountPath,
  failures: { 404: "There is no such recount" },
} as const;

export const recountRoutes = [
  route(
    {
      ...allRecounts,
      method: "POST",
      summary: "Recount a day. Before 02:00 UTC on the next day, this is a preview",
      body: schemas.recountRequest,
      status: 202,
      reply: schemas.recountTicket,
      failures: { 409: "The day's log has expired" },
    },
    async ({ body: { day } }, c) => {
      if ((await readExpiredDays(c.env.DB, [day])).length > 0) throw logExpired(day);
      const { document } = await currentConfig(c.env);
      return { id: await startRecount(c.env, document, { day, trigger: "manual" }, Date.now()) };
    },
  ),
  route(
    {
      ...allRecounts,
      method: "GET",
      summary: "List recounts, newest first",
      query: schemas.recountsQuery,
      reply: schemas.recounts,
    },
    ({ query: { day, cursor = Number.MAX_SAFE_INTEGER } }, c) => listRecounts(c.env.DB, day, cursor, Date.now()),
  ),
  route(
    { ...oneRecount, path: "/admin/recounts/:id", summary: "Follow a recount", reply: schemas.recount },
    ({ params: { id } }, c) => requireRecount(c.env.DB, id),
  ),
  route(
    {
      ...oneRecount,
      path: "/admin/recounts/:id/segments",
      summary: "List the segments of the log that a recount read",
      query: schemas.segmentsQuery,
      reply: schemas.recountSegments,
    },
    async ({ params: { id }, query: { cursor: page = 0 } }, c) => {
      const pages = Math.ceil(((await requireRecount(c.env.DB, id)).inputs?.segments ?? 0) / PAGE_ROWS);
      const segments = page < pages ? await readSegmentsPage(c.env.VIEW_LOG, id, page) : [];
      return { segments: segments.map(({ key }) => key), cursor: page + 1 < pages ? `${page + 1}` : undefined };
    },
  ),
];
