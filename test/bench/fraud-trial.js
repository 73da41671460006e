// Recounts synthetic days with the product's own pipeline in Node, and says what became of each view.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { openMeter, product } from "./recount-meter.js";

const SEGMENT_VIEWS = 10_000;
const dayOf = ({ at }) => at.slice(0, 10);

async function store(bucket, day, lines) {
  for (let from = 0; from < lines.length; from += SEGMENT_VIEWS) {
    const text = lines.slice(from, from + SEGMENT_VIEWS).map((line) => JSON.stringify(line));
    await bucket.put(`day=${day}/${from}.jsonl.gz`, gzipSync(text.join("\n"), { level: 1 }));
  }
}

async function readDueDays(db) {
  const due = db.prepare("SELECT DISTINCT day FROM due_days JOIN final_days USING (day) WHERE after_run >= run");
  return (await due.all()).results.map(({ day }) => day);
}

/** Yields each of a day's views that the hourly rule leaves, with the status that the run's stored cases give it. */
function* judge(lines, applied) {
  const judgeAccount = product.caseJudge(applied);
  for (const [viewer, own] of Map.groupBy(lines, (line) => line.viewer)) {
    const judgeVideo = judgeAccount({ viewer, videos: [...new Set(own.map(({ video }) => video))] });
    for (const [line] of Map.groupBy(own, ({ video, at }) => `${video} ${at.slice(0, 13)}`).values())
      yield { line, status: judgeVideo(line.video).status };
  }
}

/**
 * Recounts every day as the nightly job would: newest first, and then those that a case has made due. Returns the
 * cases, and each view with its status. Those statuses must add up to what each run reported.
 */
export async function runTrial(lines) {
  const { env, recount } = openMeter();
  const byDay = Map.groupBy(lines, dayOf);
  for (const [day, own] of byDay) await store(env.VIEW_LOG, day, own);
  const runs = new Map();
  for (let due = [...byDay.keys()]; due.length > 0; due = await readDueDays(env.DB))
    for (const day of due.sort().reverse()) runs.set(day, (await recount(day)).run);

  const views = [];
  for (const [day, run] of runs) {
    const judged = [...judge(byDay.get(day), await product.readRecord(env.VIEW_LOG, product.appliedKey(run.id)))];
    const unpaid = judged.filter(({ status }) => status === "open" || status === "rejected").length;
    assert.deepEqual([run.payable, run.dropped.ring ?? 0], [judged.length - unpaid, unpaid]);
    for (const view of judged) views.push(view);
  }
  return { views, cases: (await env.DB.prepare("SELECT status FROM cases").all()).results };
}
