// What 1,000 requests are billed for, from the first until every object has cleaned up. The traffic is synthetic.
import { setTimeout as pause } from "node:timers/promises";
import { DAY, each, range, SECOND, startLab } from "../e2e/support/lab.js";
import { printTable, whole } from "./table.js";

const lab = await startLab();

/** Makes the calls at random moments of real time, at an average rate, while alarms run as they fall due. */
async function paced(calls, perSecond) {
  await lab.runClock(true);
  let running = true;
  const alarms = (async () => {
    while (running) await Promise.all([lab.advance(0), pause(100)]);
  })();
  const replies = [];
  let dueMs = performance.now();
  for (const call of calls) {
    dueMs -= (Math.log(1 - Math.random()) * SECOND) / perSecond;
    if (dueMs > performance.now()) await pause(dueMs - performance.now());
    replies.push(call());
  }
  await Promise.all(replies);
  running = false;
  await alarms;
  await lab.runClock(false);
}

const decide = (key, more) => () => lab.api("POST", "/limit", { key, ...more });
const inTurn = (calls) => each(calls, (call) => call());

async function reportsOf(videos) {
  const reports = await lab.plays(videos);
  await lab.advance(30 * SECOND);
  return reports;
}

const WORKLOADS = [
  ["One key, 1,000 a second", () => range(10_000).map(() => decide("hot")), (calls) => paced(calls, 1000)],
  [
    "One key, 64 calls at once",
    () => range(10_000).map(() => decide("hot")),
    (calls) => each(calls, (call) => call(), 64),
  ],
  [
    "One leased key, 1,000 a second",
    () => range(10_000).map(() => decide("hot", { policy: "leased" })),
    (calls) => paced(calls, 1000),
  ],
  [
    "One key, each call with an `id`",
    () => range(1000).map((id) => decide("hot", { id: `${id}` })),
    (calls) => paced(calls, 100),
  ],
  ["Keys used once", () => range(1000).map((index) => decide(`once-${index}`)), inTurn],
  [
    "Keys used once, totals off",
    () => range(1000).map((index) => decide(`once-${index}`, { policy: "uncounted" })),
    inTurn,
  ],
  ["Views of one video, 1,000 a second", () => reportsOf(Array(20_000).fill("viral")), (calls) => paced(calls, 1000)],
  ["Views of one video, 10 a second", () => reportsOf(Array(300).fill("steady")), (calls) => paced(calls, 10)],
  ["Videos viewed once", () => reportsOf(range(500).map((index) => `rare-${index}`)), inTurn],
];

async function bills() {
  const rows = [];
  for (const [name, prepare, run] of WORKLOADS) {
    const calls = await prepare();
    await lab.meter();
    await run(calls);
    await lab.advance(DAY);
    const { objectCalls, commitRows, otherRows, alarms, d1Rows, r2Puts } = await lab.meter();
    const figures = [objectCalls, commitRows + otherRows, alarms, d1Rows, r2Puts].map(
      (count) => (1000 * count) / calls.length,
    );
    rows.push([name, ...figures.map((figure) => (figure < 100 ? figure.toFixed(1) : whole(figure)))]);
  }
  printTable(["For 1,000 requests", "Object calls", "Rows written", "Alarms", "D1 rows", "R2 puts"], rows);
}

async function sizes() {
  const bytes = async () => (await lab.storage()).filter(({ binding }) => binding === "KEYS")[0].bytes;
  await decide("sized")();
  const once = await bytes();
  for (const _ of range(300)) await decide("sized")().then(() => lab.advance(SECOND));
  const fullRing = await bytes();
  for (const batch of range(200))
    await lab.api(
      "POST",
      "/hits",
      range(1000).map((index) => ({ key: "sized", id: `${batch}-${index}` })),
    );
  const withSet = await bytes();
  await inTurn(range(5000).map(() => decide("sized", { id: crypto.randomUUID() })));
  const withReceipts = await bytes();
  printTable(
    ["Stored", "Bytes"],
    [
      ["A key used once, with SQLite's own pages", whole(once)],
      ["A key with all 300 buckets in use", whole(fullRing)],
      ["A dedupe entry (a viewer, or a hit's `id`), of 200,000", whole((withSet - fullRing) / 200_000)],
      ["The receipt of a limit call with an `id`", whole((withReceipts - withSet) / 5000)],
    ],
  );
}

try {
  await lab.admin("PATCH", "/config", {
    policies: { leased: { limits: [{ limit: 1e9, window: "1m" }], consistency: "leased" } },
  });
  await bills();
  await sizes();
} finally {
  await lab.stop();
}
