// What the week's search costs: a day recounted alone, and with six more like it before, and then a billion planned.
import assert from "node:assert/strict";
import { meterRecount } from "./recount-memory.js";
import { openMeter } from "./recount-meter.js";
import { followPlan } from "./recount-plan.js";
import { DAY, sixDaysBefore, syntheticDay } from "./recount-traffic.js";
import { printTable, whole } from "./table.js";

async function cpuSeconds(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

export async function measureWeek(views) {
  const expected = { payable: 0 };
  const segments = [...syntheticDay(views, expected)];
  const { env, recount } = openMeter();
  const stored = [];
  async function put(key, content) {
    stored.push([key, content]);
    await env.VIEW_LOG.put(key, content);
  }
  const recountExactly = async () => assert.equal((await recount(DAY)).run.payable, expected.payable);

  for (const { key, gzipped } of segments) await put(key, gzipped);
  const alone = await cpuSeconds(recountExactly);
  for (const { key, gzipped } of sixDaysBefore(segments)) await put(key, gzipped);
  const withoutSamples = await cpuSeconds(recountExactly);
  const withSamples = await cpuSeconds(recountExactly);

  for (const { key, bytes } of (await env.VIEW_LOG.list({ prefix: "samples/" })).objects) stored.push([key, bytes]);
  const metered = await meterRecount(async ({ VIEW_LOG }) => {
    for (const [key, content] of stored) await VIEW_LOG.put(key, content);
  });
  const billion = await followPlan({
    stages: metered.stages,
    segments: Math.ceil((segments.length * 1e9) / views),
    segmentBytes: segments[0].gzipped.length,
  });
  assert.equal(billion.run.status, "complete");
  printTable(
    [`A day of ${whole(views)} views`, ""],
    [
      ["CPU seconds, with no day before it", alone.toFixed(1)],
      ["CPU seconds, after six such days", withSamples.toFixed(1)],
      ["CPU seconds, if none of the six has been recounted", withoutSamples.toFixed(1)],
      ["Most that a task holds, MB", whole(metered.heldBytes / 1e6)],
      ["A billion a day, planned: most steps in an instance, of 10,000", whole(billion.steps)],
      ["Most subrequests, of 10,000", whole(billion.subrequests)],
      ["Most D1 queries, of 1,000", whole(billion.queries)],
    ],
  );
  return billion.steps <= 10_000 && billion.subrequests <= 10_000 && billion.queries <= 1000;
}
