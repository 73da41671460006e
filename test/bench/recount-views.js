// Recounts synthetic days of many views, and plans one of a billion.
import assert from "node:assert/strict";
import { meterRecount } from "./recount-memory.js";
import { followPlan } from "./recount-plan.js";
import { LIMITED, load, report, timeRun, whole, withServer } from "./recount-report.js";
import { catalogue, syntheticDay } from "./recount-traffic.js";

const BILLION = 1e9;

async function measure(views) {
  const expected = { payable: 0 };
  const segments = [...syntheticDay(views, expected)];
  const fill = (db, bucket) => load(db, bucket, catalogue(views), segments);
  const { run, seconds } = await withServer(fill, timeRun);
  console.error(`${views} views took ${seconds.toFixed(1)} s on workerd. Now weighing the same day in Node.`);
  const metered = await meterRecount((env) => fill(env.DB, env.VIEW_LOG));
  for (const { status, error, logged, payable } of [run, metered.run]) {
    assert.deepEqual(
      { status, error, logged, payable },
      { status: "complete", error: null, logged: views, ...expected },
    );
  }
  return { ...metered, views, seconds, segments: segments.length, segmentBytes: segments[0].gzipped.length };
}

export async function reportViews(sizes) {
  const days = [];
  for (const views of sizes) days.push(await measure(views));
  const [smallest, largest] = [days[0], days.at(-1)];
  const billion = await followPlan({ ...largest, segments: Math.ceil((largest.segments * BILLION) / largest.views) });
  assert.equal(billion.run.status, "complete");

  const secondsEach = ({ seconds, views }) => seconds / views;
  const ifRun = (figure) => (day) => (day.seconds ? figure(day) : "");
  report(
    [...days.map(({ views }) => `${whole(views)} views`), "A billion, planned"],
    [...days, billion],
    [
      ["Seconds", ifRun(({ seconds }) => seconds.toFixed(1))],
      ["Views a second", ifRun((day) => whole(1 / secondsEach(day)))],
      ["Time per view, against the first", ifRun((day) => `${(secondsEach(day) / secondsEach(smallest)).toFixed(2)}×`)],
      ["Most that a task holds, MB", ifRun(({ heldBytes }) => whole(heldBytes / 1e6)), "128"],
      ["Tasks", ({ run }) => whole(run.progress.total)],
      ["Workflow instances", ({ instances }) => whole(instances)],
      ["Subrequests in all", ({ allSubrequests }) => whole(allSubrequests)],
      ...LIMITED,
    ],
  );
}
