// npm run bench:recount [views ...]: recounts synthetic days, and prints the figures as Markdown.
import assert from "node:assert/strict";
import os from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { startServer } from "../e2e/support/server.js";
import { meterRecount } from "./recount-memory.js";
import { followPlan } from "./recount-plan.js";
import { catalogue, DAY, syntheticDay } from "./recount-traffic.js";

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [500_000, 5_000_000];
assert.ok(
  SIZES.every((views) => views >= 500_000 && views % 500 === 0),
  "Each size must be a multiple of 500, and at least 500,000 so that the day's ring has 1,000 accounts.",
);
const BILLION = 1e9;

async function load(db, bucket, videos, segments) {
  const insert = db.prepare("INSERT INTO videos (video, creator) SELECT value ->> 0, value ->> 1 FROM json_each(?)");
  for (let from = 0; from < videos.length; from += 10_000)
    await insert.bind(JSON.stringify(videos.slice(from, from + 10_000))).run();
  for (const { key, gzipped } of segments) await bucket.put(key, new Uint8Array(gzipped));
}

/** From the request that starts the run until it is complete, on workerd with its own Workflows, D1 and R2. */
async function timeRecount(fill) {
  const server = await startServer();
  try {
    await fill(await server.miniflare.getD1Database("DB"), await server.miniflare.getR2Bucket("VIEW_LOG"));
    await server.admin("PATCH", "/config", { payouts: { microsPerView: 2000 } });
    const startMs = performance.now();
    const { id } = (await server.admin("POST", "/recounts", { day: DAY })).json;
    for (;;) {
      await pause(100);
      const run = (await server.admin("GET", `/recounts/${id}`)).json;
      if (run.status !== "running") return { run, seconds: (performance.now() - startMs) / 1000 };
    }
  } finally {
    await server.stop();
  }
}

async function measure(views) {
  const expected = { payable: 0 };
  const segments = [...syntheticDay(views, expected)];
  const fill = (db, bucket) => load(db, bucket, catalogue(views), segments);
  const timed = await timeRecount(fill);
  console.error(`${views} views took ${timed.seconds.toFixed(1)} s on workerd. Now weighing the same day in Node.`);
  const metered = await meterRecount((env) => fill(env.DB, env.VIEW_LOG));
  for (const { status, error, logged, payable } of [timed.run, metered.run]) {
    assert.deepEqual(
      { status, error, logged, payable },
      { status: "complete", error: null, logged: views, ...expected },
    );
  }
  return {
    ...metered,
    views,
    seconds: timed.seconds,
    segments: segments.length,
    segmentBytes: segments[0].gzipped.length,
  };
}

const days = [];
for (const views of SIZES) days.push(await measure(views));
const [smallest, largest] = [days[0], days.at(-1)];
const billion = await followPlan({ ...largest, segments: Math.ceil((largest.segments * BILLION) / largest.views) });
assert.equal(billion.run.status, "complete");

const whole = (value) => Math.round(value).toLocaleString("en-US");
const microsecondsEach = ({ seconds, views }) => (seconds * 1e6) / views;
const ifRun = (figure) => (day) => (day.seconds ? figure(day) : "");
const ROWS = [
  ["Seconds", ifRun(({ seconds }) => seconds.toFixed(1)), ""],
  ["Views a second", ifRun(({ views, seconds }) => whole(views / seconds)), ""],
  [
    "Time per view, against the first",
    ifRun((day) => `${(microsecondsEach(day) / microsecondsEach(smallest)).toFixed(2)}×`),
    "",
  ],
  ["Most that a task holds, MB", ifRun(({ heldBytes }) => whole(heldBytes / 1e6)), "128"],
  ["Tasks", ({ run }) => whole(run.progress.total), ""],
  ["Workflow instances", ({ instances }) => whole(instances), ""],
  ["Subrequests in all", ({ allSubrequests }) => whole(allSubrequests), ""],
  ["Most steps in an instance", ({ steps }) => whole(steps), "10,000"],
  ["Most subrequests in an instance", ({ subrequests }) => whole(subrequests), "10,000"],
  ["Most D1 queries in an instance", ({ queries }) => whole(queries), "1,000"],
  ["Largest step result or parameters, KiB", ({ resultBytes }) => whole(Math.ceil(resultBytes / 1024)), "1,024"],
];
const header = ["", ...days.map(({ views }) => `${whole(views)} views`), "A billion, planned", "Limit"];
const rows = ROWS.map(([name, figure, limit]) => [name, ...[...days, billion].map(figure), limit]);
for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
console.log(`\n${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}.`);

const fits = ({ steps, subrequests, queries, resultBytes }) =>
  steps <= 10_000 && subrequests <= 10_000 && queries <= 1000 && resultBytes <= 2 ** 20;
assert.ok([...days, billion].every(fits), "An instance passes one of Cloudflare's limits.");
