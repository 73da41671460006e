// What the recount's two benchmarks share: loading a day, timing it on workerd, and printing the figures.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { startServer } from "../e2e/support/server.js";
import { DAY } from "./recount-traffic.js";

export async function load(db, bucket, videos, segments) {
  const insert = db.prepare("INSERT INTO videos (video, creator) SELECT value ->> 0, value ->> 1 FROM json_each(?)");
  for (let from = 0; from < videos.length; from += 10_000)
    await insert.bind(JSON.stringify(videos.slice(from, from + 10_000))).run();
  for (const { key, gzipped } of segments) await bucket.put(key, new Uint8Array(gzipped));
}

export async function timed(work) {
  const startMs = performance.now();
  return [await work(), (performance.now() - startMs) / 1000];
}

/** Local workerd may answer nothing while a run keeps it busy, and fetch gives up after five minutes. */
function unlessTimeout(error) {
  if (error.cause?.code !== "UND_ERR_HEADERS_TIMEOUT") throw error;
}

/** Times the day from the request that starts its run until that is complete, with workerd's own Workflows, D1 and R2. */
export async function timeRun(server) {
  const [run, seconds] = await timed(async () => {
    await server.admin("POST", "/recounts", { day: DAY }).catch(unlessTimeout);
    for (;;) {
      await pause(100);
      const [run] = (await server.admin("GET", "/recounts").catch(unlessTimeout))?.json.recounts ?? [];
      if (run && run.status !== "running") return run;
    }
  });
  return { run, seconds };
}

/** Starts a checkout with a rate and with the data that `fill` loads, and stops it after `work`. */
export async function withServer(fill, work, root) {
  const server = await startServer({ root });
  try {
    await fill(await server.miniflare.getD1Database("DB"), await server.miniflare.getR2Bucket("VIEW_LOG"));
    await server.admin("PATCH", "/config", { payouts: { microsPerView: 2000 } });
    return await work(server);
  } finally {
    await server.stop();
  }
}

export const whole = (value) => Math.round(value).toLocaleString("en-US");

/** Rows of what Cloudflare limits, as `[name, figure, limit]`. */
export const LIMITED = [
  ["Most steps in an instance", ({ steps }) => whole(steps), "10,000"],
  ["Most subrequests in an instance", ({ subrequests }) => whole(subrequests), "10,000"],
  ["Most D1 queries in an instance", ({ queries }) => whole(queries), "1,000"],
  ["Largest step result or parameters, KiB", ({ resultBytes }) => whole(Math.ceil(resultBytes / 1024)), "1,024"],
];

const fits = ({ steps, subrequests, queries, resultBytes }) =>
  steps <= 10_000 && subrequests <= 10_000 && queries <= 1000 && resultBytes <= 2 ** 20;

/** Prints a column for each day, and then fails if one of them passes a limit. */
export function report(titles, days, figures) {
  const header = ["", ...titles, "Limit"];
  const rows = figures.map(([name, figure, limit = ""]) => [name, ...days.map(figure), limit]);
  for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log();
  assert.ok(days.every(fits), "An instance passes one of Cloudflare's limits.");
}
