import { currentConfig } from "../../config/cache.ts";
import { route } from "../../http/route.ts";
import { PAGE_QUERY_ROWS, toPage } from "../../platform/input/page.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { dayOf } from "../../platform/time.ts";
import * as schemas from "../schemas.ts";
import { readUnassignedViews, readVideoRows } from "./breakdown-store.ts";
import { closeMonth } from "./close.ts";
import { csvReply, STATEMENT_COLUMNS, VIDEO_COLUMNS } from "./csv.ts";
import { fromCursor, type Position, toCursor } from "./cursor.ts";
import { listMonths, readMonth, readStatementRows } from "./statements-store.ts";

const headerOf = async (env: Env, month: string): Promise<schemas.MonthHeader> =>
  readMonth(env.DB, month, (await currentConfig(env)).document.payouts.currency);

const oneMonth = { access: "admin", params: schemas.monthPath } as const;
const monthList = { ...oneMonth, method: "GET" as const, query: schemas.statementQuery, produces: ["text/csv"] };

export const statementRoutes = [
  route(
    { method: "GET", path: "/admin/payouts", access: "admin", summary: "List the months", reply: schemas.months },
    async (_, c) => ({ months: await listMonths(c.env.DB, dayOf(Date.now()).slice(0, 7)) }),
  ),
  route(
    { ...monthList, path: "/admin/payouts/:month", summary: "Read a month's statement", reply: schemas.statement },
    async ({ params: { month }, query: { format, creator, cursor } }, c) => {
      const header = await headerOf(c.env, month);
      const read = (last: Position | undefined, rows: number) =>
        readStatementRows(c.env.DB, header, { creator, after: last?.creator ?? "", rows });
      if (format === "csv") return csvReply("payouts", header, STATEMENT_COLUMNS, read);
      const page = toPage(await read(fromCursor(cursor), PAGE_QUERY_ROWS), toCursor);
      const unassignedViews = await readUnassignedViews(c.env.DB, month);
      return { ...header, unassignedViews, creators: page.rows, cursor: page.cursor };
    },
  ),
  route(
    {
      ...monthList,
      path: "/admin/payouts/:month/videos",
      summary: "Break a month's statement down by video and reason",
      reply: schemas.videoStatement,
    },
    async ({ params: { month }, query: { format, creator, cursor } }, c) => {
      const header = await headerOf(c.env, month);
      const read = (last: Position | undefined, rows: number) =>
        readVideoRows(c.env.DB, month, { creator, after: last?.creator ?? "", rows }, last?.video ?? "");
      if (format === "csv") return csvReply("videos", header, VIDEO_COLUMNS, read);
      const page = toPage(await read(fromCursor(cursor), PAGE_QUERY_ROWS), toCursor);
      return { ...header, videos: page.rows, cursor: page.cursor };
    },
  ),
  route(
    {
      ...oneMonth,
      method: "POST",
      path: "/admin/payouts/:month/close",
      summary: "Close a month, after which it never changes",
      reply: schemas.closedMonth,
      failures: { 409: "The month is not over, or a day with views lacks a final recount or a rate" },
    },
    async ({ params: { month } }, c) => {
      const { payouts } = (await currentConfig(c.env)).document;
      return closeMonth(c.env, payouts, await headerOf(c.env, month), Date.now());
    },
  ),
];
