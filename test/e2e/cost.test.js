// Guards what is billed, from the first request until every object has cleaned up.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { DAY, each, range, SECOND, startLab } from "./support/lab.js";

let lab;
beforeAll(async () => {
  lab = await startLab();
});
afterAll(() => lab.stop());
beforeEach(() => lab.meter());

async function billAfterCleanUp() {
  await lab.advance(DAY);
  const bill = await lab.meter();
  expect(await lab.storage()).toEqual([]);
  return bill;
}

test("1,000 keys used once cost two calls, two alarms and seven rows each, and end with no storage and no alarm", async () => {
  await each(range(1000), (index) => lab.api("POST", "/limit", { key: `once-${index}` }));
  const bill = await billAfterCleanUp();
  expect(bill).toMatchObject({ objectCalls: 2000, commitRows: 1000, d1Rows: 2000, r2Puts: 0 });
  expect(bill.alarms).toBeLessThanOrEqual(2020);
  expect(bill.otherRows).toBeLessThanOrEqual(6100);
});

test("with totals off, a key used once costs one call, one alarm and three rows", async () => {
  await each(range(100), (index) => lab.api("POST", "/limit", { key: `once-${index}`, policy: "uncounted" }));
  expect(await billAfterCleanUp()).toEqual({
    objectCalls: 100,
    alarms: 100,
    commitRows: 100,
    otherRows: 200,
    d1Rows: 0,
    r2Puts: 0,
  });
});

test("a hot key costs at most a call for each decision, fewer rows than that, and one flush", async () => {
  await each(range(1000), () => lab.api("POST", "/limit", { key: "hot" }), 64);
  const bill = await billAfterCleanUp();
  expect(bill).toMatchObject({ alarms: 4, d1Rows: 2 });
  expect(bill.objectCalls).toBeLessThanOrEqual(1001);
  expect(bill.commitRows).toBeLessThan(1000);
  expect(bill.otherRows).toBeLessThanOrEqual(20);
});

test("a counter at 10 million hits a second stores no more than one at 10", async () => {
  for (const _ of range(310)) {
    await lab.api("POST", "/hits", [{ key: "slow", count: 10 }, ...range(10).map(() => ({ key: "fast", count: 1e6 }))]);
    await lab.advance(SECOND);
  }
  const [slow, fast] = (await lab.storage()).filter(({ binding }) => binding === "KEYS");
  expect([fast.rows, fast.bytes]).toEqual([1, slow.bytes]);
  await billAfterCleanUp();
});

// What a commit adds, under 0.3 rows a view at this pace, is guarded in test/platform/group-commit.test.js.
test("at 1,000 views a second on one video, all but the commits cost under 0.2 rows a view", async () => {
  const reports = await lab.plays(Array(6000).fill("viral"));
  await lab.advance(30 * SECOND);
  while (reports.length > 0) {
    await each(reports.splice(0, 250), (report) => report(), 125);
    await lab.advance(SECOND / 4);
  }
  const bill = await billAfterCleanUp();
  expect((await lab.call("GET", "/videos/viral")).json.views).toBe(6000);
  expect(bill.otherRows / 6000).toBeLessThan(0.2);
  expect(bill.objectCalls / 6000).toBeLessThan(1.06);
  expect(bill.alarms / 6000).toBeLessThan(0.025);
  expect(bill.d1Rows + bill.r2Puts).toBeLessThan(30);
});

test("a video's only view costs a bounded number of rows", async () => {
  const reports = await lab.plays(range(100).map((index) => `rare-${index}`));
  await lab.advance(30 * SECOND);
  await each(reports, (report) => report());
  const bill = await billAfterCleanUp();
  expect(bill).toMatchObject({ objectCalls: 200, commitRows: 100, d1Rows: 200 });
  expect(bill.otherRows / 100).toBeLessThan(17);
  expect(bill.r2Puts).toBeLessThanOrEqual(4);
});
