import fc from "fast-check";
import { expect, test } from "vitest";
import { defineLimits, QueueCounter, Ring, RunningTotalRing, StripedCounter } from "../../src/core.ts";
import { jump } from "../support/clock.js";
import { connect } from "./support.js";

test("the four counters share one interface", () => {
  const counts = [new Ring(), new QueueCounter(), new RunningTotalRing(), new StripedCounter(4)].map((counter) => {
    for (const second of [1, 2, 3, 300]) counter.hit(second);
    return [counter.count(300), counter.count(301), counter.count(301, 2)];
  });
  expect(counts).toEqual(Array(4).fill([4, 3, 1]));
});

test("taking leaves the former state as it was, and peeking spends nothing", () => {
  const limits = defineLimits({ limit: 10, window: "1s" });
  const { state } = limits.take(undefined, 0, 4);
  expect(limits.take(state, 0, 6).decision.remaining).toBe(0);
  expect(limits.peek(state, 0, 7)).toMatchObject({ allowed: false, remaining: 6, retryAfterMs: 100 });
  expect(limits.peek(structuredClone(state), 100).remaining).toBe(7);
});

test("a charge can be settled and released, credit granted, and the rest reset", () => {
  const limits = defineLimits(
    [
      { algorithm: "concurrency", limit: 1, window: "1m" },
      { algorithm: "balance", name: "credit", unit: "tokens" },
    ],
    { penalties: ["5m"] },
  );
  const left = (state) => limits.peek(state, 0, 0).limits.map(({ remaining }) => remaining);
  const { state, charge } = limits.take(limits.grant(undefined, 0, "credit", 100), 0, { tokens: 60 });
  const settled = limits.settle(state, 0, charge, { tokens: 25 });
  expect([state, settled, limits.release(settled, 0, charge)].map(left)).toEqual([
    [0, 40],
    [0, 75],
    [1, 75],
  ]);
  const refused = limits.take(settled, 0);
  expect([refused.decision.retryAfterMs, refused.charge]).toEqual([300_000, undefined]);
  expect(limits.take(limits.reset(refused.state), 0, { tokens: 75 }).decision.allowed).toBe(true);
  expect(() => limits.grant(state, 0, "credits", 1)).toThrow('no balance "credits"');
});

test("bad input names its cause", () => {
  const spec = { limit: 1, window: "1s" };
  expect(() => defineLimits({ limit: 1, window: "1M" })).toThrow(/^window: "1M" is ambiguous/);
  expect(() => defineLimits([spec, { ...spec, limt: 2 }])).toThrow("1.limt: is not a known field");
  expect(() => defineLimits([])).toThrow("limits: needs at least one limit");
  expect(() => defineLimits(spec).take(undefined, 0.5)).toThrow("nowMs: must be a whole number");
  expect(() => defineLimits(spec).take(undefined, 0, -1)).toThrow("cost: must be a whole number");
  expect(() => defineLimits(spec).peek({}, 0)).toThrow("state: must be undefined, or");
});

test("the pure limits decide as the Worker does", async () => {
  const { client } = connect();
  const algorithm = fc.constantFrom("token-bucket", "sliding-window", "sliding-log", "fixed-window", "leaky-bucket");
  const specs = fc.record({ algorithm, limit: fc.integer({ min: 1, max: 5 }), window: fc.constant("1s") });
  const calls = fc.array(fc.tuple(fc.nat(600), fc.nat(4)));
  const property = fc.asyncProperty(specs, calls, async (spec, timeline) => {
    const [key, policy] = [crypto.randomUUID(), [{ ...spec }, { limit: 8, window: "1m" }]];
    const limits = defineLimits(policy);
    let state;
    for (const [pauseMs, cost] of timeline) {
      jump(pauseMs);
      const taken = limits.take(state, Date.now(), cost);
      expect(await client.limit({ key, policy, cost })).toEqual(taken.decision);
      state = taken.state;
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 30 });
});
