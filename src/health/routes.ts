import * as z from "zod";
import { currentConfig } from "../config/cache.ts";
import { route } from "../http/route.ts";
import { readDegraded } from "../limits/worker/degraded-store.ts";
import { readLastRecount } from "../payouts/recount/runs-store.ts";
import { journalObject, retrying } from "../platform/objects/stubs.ts";
import type { Env } from "../platform/runtime/env.ts";
import { logFault } from "../platform/runtime/log.ts";
import { countOpenHolds } from "../views/d1/final-store.ts";
import { type Health, health } from "./schemas.ts";

async function readBacklog(env: Env, nowMs: number): Promise<Health["backlog"]> {
  const length = (await currentConfig(env)).document.storage.journals;
  const journals = await Promise.all(
    Array.from({ length }, (_, index) => retrying(async () => journalObject(env, index).backlog())),
  );
  return {
    ageMs: Math.max(0, ...journals.map(({ oldestMs }) => nowMs - (oldestMs ?? nowMs))),
    totals: journals.reduce((sum, { totals }) => sum + totals, 0),
    views: journals.reduce((sum, { views }) => sum + views, 0),
  };
}

/** Health is asked for most during an outage, so a figure that cannot be read does not hide the others. */
async function readHealth(env: Env, nowMs: number): Promise<Health> {
  const unreachable: string[] = [];
  const orNull = <Figure>(name: string, reading: Promise<Figure>): Promise<Figure | null> =>
    reading.catch((error: unknown) => {
      logFault("health_read_failed", error, { figure: name });
      unreachable.push(name);
      return null;
    });
  const [backlog, degraded, lastRecount, openHolds] = await Promise.all([
    orNull("backlog", readBacklog(env, nowMs)),
    orNull("degraded", readDegraded(env.DB, nowMs)),
    orNull("lastRecount", readLastRecount(env.DB, nowMs)),
    orNull("openHolds", countOpenHolds(env.DB)),
  ]);
  return { backlog, degraded, lastRecount, openHolds, unreachable };
}

export const healthRoutes = [
  route(
    {
      method: "GET",
      path: "/health",
      access: "public",
      summary: "Check that the Worker runs",
      reply: z.object({ ok: z.literal(true) }),
    },
    async () => ({
      ok: true as const,
    }),
  ),
  route(
    {
      method: "GET",
      path: "/admin/health",
      access: "admin",
      summary: "Read the figures that a monitor watches",
      reply: health,
    },
    (_, c) => readHealth(c.env, Date.now()),
  ),
];
