import { currentConfig } from "../../config/cache.ts";
import { jsonReply } from "../../http/reply.ts";
import { route } from "../../http/route.ts";
import { durationMs } from "../../platform/input/duration.ts";
import { PAGE_QUERY_ROWS, toPage } from "../../platform/input/page.ts";
import { Problem } from "../../platform/input/problem.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { isoTime } from "../../platform/time.ts";
import { firstRows, videoPages } from "../ledger/breakdown.ts";
import { fromCursor, toCursor } from "../ledger/cursor.ts";
import { basisOf } from "../ledger/months.ts";
import { readMonths } from "../ledger/months-store.ts";
import { readCreatorRows } from "../ledger/statements-store.ts";
import { earningsPage, refusalPage } from "./page.ts";
import * as schemas from "./schemas.ts";
import { type Grant, readGrant, signGrant } from "./token.ts";

/** Each is a query. */
const MONTHS_SHOWN = 60;

/** The address is the secret, so nothing may keep it, index it or pass it on. */
const PRIVATE = {
  "cache-control": "private, no-store",
  "referrer-policy": "no-referrer",
  "x-robots-tag": "noindex",
  "x-content-type-options": "nosniff",
  "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
};

async function readEarnings(
  env: Env,
  grant: Grant,
  asked: { month?: string; cursor?: string },
): Promise<schemas.Earnings> {
  const { creator } = grant;
  const [months, { document }] = await Promise.all([readMonths(env.DB), currentConfig(env)]);
  const names = [...months.closed, ...months.open].map(({ month }) => month);
  const bases = names
    .sort()
    .reverse()
    .slice(0, MONTHS_SHOWN)
    .map((month) => basisOf(months, month, document.payouts));
  const statements = await readCreatorRows(env.DB, bases, creator);
  const month = asked.month ?? statements[0]?.month ?? null;
  const rows = month
    ? await firstRows(videoPages(env, month, creator, fromCursor(asked.cursor), PAGE_QUERY_ROWS), PAGE_QUERY_ROWS)
    : [];
  const page = toPage(rows, toCursor);
  return { creator, expiresAt: isoTime(grant.expiresMs), statements, month, videos: page.rows, cursor: page.cursor };
}

function refusalOf(grant: Grant | null): Problem {
  return grant
    ? new Problem(410, "link_expired", "The link has expired. Ask for a new one.")
    : new Problem(
        404,
        "unknown_link",
        "The link is incomplete, or no longer valid. Copy all of it, or ask for a new one.",
      );
}

export const linkRoutes = [
  route(
    {
      method: "POST",
      path: "/admin/links",
      access: "admin",
      summary: "Make a link that shows one creator their statements and videos, with no key",
      body: schemas.linkRequest,
      reply: schemas.link,
    },
    async ({ body: { creator, expiresIn } }, c) => {
      const expiresMs = Date.now() + durationMs(expiresIn);
      const url = new URL(`/earnings/${await signGrant(c.env, { creator, expiresMs })}`, c.req.url);
      return { url: url.href, expiresAt: isoTime(expiresMs) };
    },
  ),
  route(
    {
      method: "GET",
      path: "/earnings/:token",
      access: "public",
      summary: "Open a creator's link: a page, or JSON for Accept: application/json",
      params: schemas.linkPath,
      query: schemas.linkQuery,
      reply: schemas.earnings,
      produces: ["text/html"],
      failures: { 404: "The link is not valid", 410: "The link has expired" },
    },
    async ({ params: { token }, query }, c) => {
      const accept = c.req.header("accept") ?? "";
      const wantsJson = /application\/json/i.test(accept) && !/text\/html/i.test(accept);
      const grant = await readGrant(c.env, token);
      if (!grant || grant.expiresMs <= Date.now()) {
        const refusal = refusalOf(grant);
        if (wantsJson) throw refusal;
        return c.html(refusalPage(refusal.message), grant ? 410 : 404, PRIVATE);
      }
      const earnings = await readEarnings(c.env, grant, query);
      return wantsJson ? jsonReply(earnings, 200, PRIVATE) : c.html(earningsPage(earnings), 200, PRIVATE);
    },
  ),
];
