// What a million requests are billed, from the first until every object has cleaned up. The traffic is synthetic.
// npm run bench:cost -- [NAME...] [--scale 1]. Each NAME keeps the workloads whose names contain it.
import { setTimeout as pause } from "node:timers/promises";
import { DAY, each, range, SECOND, startLab } from "../e2e/support/lab.js";
import { seeded } from "../support/synthetic.js";
import { readArguments } from "./arguments.js";
import { printPoolMemory, printSizes } from "./cost-storage.js";
import { printTable } from "./table.js";

const { wanted, scale } = readArguments({ scale: 1 });
const some = (count) => range(Math.ceil(count * scale));
const random = seeded(1);

/** USD for a million. An object is billed for 128 MB while it is awake, at $12.50 for a million GB-seconds. */
const PRICES = {
  "Worker requests": 0.3,
  "Object calls": 0.15,
  Alarms: 0.15,
  "Rows written": 1,
  "D1 rows": 1,
  "R2 puts": 4.5,
  "Seconds awake": 12.5 * 0.128,
};

const gapMs = (perSecond) => (-Math.log(1 - random()) * SECOND) / perSecond;

/** A machine that cannot keep the pace falls behind it, rather than run out of connections. */
const MOST_IN_FLIGHT = 128;

/** Makes the calls at random moments of real time, at an average rate, while alarms run as they fall due. */
async function paced(lab, calls, perSecond) {
  await lab.runClock(true);
  let running = true;
  const alarms = (async () => {
    while (running) await Promise.all([lab.advance(0), pause(100)]);
  })();
  const replies = [];
  let dueMs = performance.now();
  for (const call of calls) {
    dueMs += gapMs(perSecond);
    if (dueMs > performance.now()) await pause(dueMs - performance.now());
    await replies.at(-MOST_IN_FLIGHT);
    replies.push(call());
  }
  await Promise.all(replies);
  running = false;
  await alarms;
  await lab.runClock(false);
}

/** Makes the calls `width` at once, and moves the lab's clock so that they come at an average rate. */
async function stepped(lab, calls, perSecond, width = 64) {
  for (let from = 0; from < calls.length; from += 4 * width) {
    const step = calls.slice(from, from + 4 * width);
    await each(step, (call) => call(), width);
    await lab.advance(Math.round((step.length * SECOND) / perSecond));
  }
}

/** Makes the calls one by one, at random moments of the lab's clock. */
async function trickled(lab, calls, perSecond) {
  for (const call of calls) {
    await call();
    await lab.advance(Math.round(gapMs(perSecond)));
  }
}

/** A workload of one limit call for each of `bodies`. */
const decisions = (bodies, send, perSecond) => async (lab) => {
  const calls = bodies().map((body) => () => lab.decide(body));
  await send(lab, calls, perSecond);
  return { count: calls.length, requests: calls.length };
};

/** A workload of a play and its report for each of `videos`. */
const views = (videos, send, perSecond) => async (lab) => {
  const reports = await lab.plays(videos());
  await lab.advance(30 * SECOND);
  await send(lab, reports, perSecond);
  return { count: reports.length, requests: 2 * reports.length };
};

const usedOnce = (more) => () => some(30_000).map((index) => ({ key: `once-${index}`, ...more?.() }));
const withId = () => ({ id: crypto.randomUUID() });
const hotKey = (more) => () => some(10_000).map(() => ({ key: "hot", ...more?.() }));

/** With each request in another isolate, no calls are merged. */
async function unmerged(lab, calls, perSecond) {
  await lab.isolates(256);
  await stepped(lab, calls, perSecond);
}

async function returning(lab, calls, perSecond) {
  const round = calls.length / 4;
  for (const index of range(4)) {
    await stepped(lab, calls.slice(index * round, (index + 1) * round), perSecond);
    await lab.advance((200 - round / perSecond) * SECOND);
  }
}

/** One of `count` items, of which the nth most popular is picked in proportion to 1/n. */
const popular = (count) => Math.floor(count ** random());

const WORKLOADS = {
  "Keys used once, 2,000 a second": decisions(usedOnce(), stepped, 2000),
  "Keys used once, through 256 isolates": decisions(usedOnce(), unmerged, 2000),
  "Keys used once, each call with an `id`": decisions(usedOnce(withId), stepped, 2000),
  "Keys that return every 200 s": decisions(
    () => range(4).flatMap(() => some(8000).map((index) => ({ key: `back-${index}` }))),
    returning,
    2000,
  ),
  "A small site, 4 decisions a second": decisions(
    () => some(1200).map(() => ({ key: `user-${popular(2000)}` })),
    trickled,
    4,
  ),
  "One key, 1,000 a second": decisions(hotKey(), paced, 1000),
  "One key, each call with an `id`": decisions(hotKey(withId), paced, 1000),
  "One leased key, 1,000 a second": decisions(
    hotKey(() => ({ policy: "leased" })),
    paced,
    1000,
  ),
  "Videos viewed once, 1,000 a second": views(() => some(15_000).map((index) => `rare-${index}`), stepped, 1000),
  "A catalogue of 20,000 videos, 1,000 views a second": views(
    () => some(20_000).map(() => `video-${popular(20_000)}`),
    stepped,
    1000,
  ),
  "One hot video, 1,000 views a second": views(() => some(15_000).map(() => "viral"), paced, 1000),
  "One video, 10 views a second": views(() => some(600).map(() => "steady"), trickled, 10),
};

/** What each of a workload's decisions or views used, in the order of PRICES. */
async function usedBy(workload) {
  const lab = await startLab();
  try {
    await lab.admin("PATCH", "/config", {
      policies: { leased: { limits: [{ limit: 1e9, window: "1m" }], consistency: "leased" } },
    });
    await lab.meter();
    const { count, requests } = await workload(lab);
    await lab.advance(DAY);
    const { objectCalls, configCalls, alarms, commitRows, otherRows, d1Rows, r2Puts, awakeMs } = await lab.meter();
    const used = [
      requests,
      objectCalls + configCalls,
      alarms,
      commitRows + otherRows,
      d1Rows,
      r2Puts,
      awakeMs / SECOND,
    ];
    return used.map((total) => total / count);
  } finally {
    await lab.stop();
  }
}

const rows = [];
for (const [name, workload] of Object.entries(WORKLOADS).filter(([name]) => wanted(name))) {
  const used = await usedBy(workload);
  const usd = Object.values(PRICES).reduce((sum, price, index) => sum + price * used[index], 0);
  rows.push([name, ...used.map((each) => (1000 * each).toFixed(1)), `$${usd.toFixed(2)}`]);
  console.error(rows.at(-1).join(", "));
}
if (rows.length > 0) {
  printTable(["For 1,000", ...Object.keys(PRICES), "A million"], rows);
  console.log("\nSeconds awake are calculated, from 10 ms for each call and alarm. The rest is counted.");
}
if (wanted("Bytes stored")) await printSizes(scale);
if (wanted("Memory")) await printPoolMemory(scale);
