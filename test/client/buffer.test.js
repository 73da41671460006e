import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { range } from "../support/api.js";
import { connect, down, losingReplies } from "./support.js";

const hitsOf = async (key) => (await connect().client.hits({ key })).hits;
const sound = (deliver) => deliver();
const counts = (batch) => batch.map(({ key, count }) => [key, count]);

test("hits merge by key, and closing sends them in one call", async () => {
  const { client, sent } = connect();
  const buffer = client.buffer();
  for (const _ of range(1000)) buffer.hit("merged");
  buffer.hit("other", 5);
  await buffer.close();
  expect(sent.map(counts)).toEqual([
    [
      ["merged", 1000],
      ["other", 5],
    ],
  ]);
  expect(await hitsOf("merged")).toBe(1000);
  expect(() => buffer.hit("merged")).toThrow("closed");
});

test("the timer sends by itself, and goes on trying through an outage", async () => {
  const { promise: delivered, resolve } = Promise.withResolvers();
  const { client, sent, errors } = connect({ retries: 0 }, (deliver, call) =>
    call.number < 3 ? losingReplies(2)(deliver, call) : deliver().finally(resolve),
  );
  client.buffer({ flushMs: 1 }).hit("timed", 3);
  await delivered;
  expect([sent, errors]).toEqual([Array(3).fill(sent[0]), ["network", "network"]]);
  expect(await hitsOf("timed")).toBe(3);
});

test("a flush stops the timer only when it leaves nothing to send", async () => {
  const flushMs = 654_321;
  const [set, clear] = ["setTimeout", "clearTimeout"].map((name) => vi.spyOn(globalThis, name));
  onTestFinished(() => [set, clear].map((spy) => spy.mockRestore()));
  const isCleared = (timer) => clear.mock.calls.some(([cleared]) => cleared === timer);
  const running = () => set.mock.calls.filter(([, ms], at) => ms === flushMs && !isCleared(set.mock.results[at].value));
  const buffer = connect({ retries: 0 }, losingReplies(1)).client.buffer({ flushMs });
  buffer.hit("idle");
  await expect(buffer.flush()).rejects.toMatchObject({ code: "network" });
  expect(running()).toHaveLength(1);
  await buffer.flush();
  expect(running()).toHaveLength(0);
  buffer.hit("idle");
  expect(running()).toHaveLength(1);
  await buffer.close();
  expect([running().length, await hitsOf("idle")]).toEqual([0, 2]);
});

test("a full buffer refuses new keys, and still counts those that it has", async () => {
  let isDown = true;
  const { client } = connect({ retries: 0 }, (deliver) => (isDown ? down() : deliver()));
  const buffer = client.buffer({ maxKeys: 1, flushMs: 60_000 });
  expect([buffer.hit("kept"), buffer.hit("refused"), buffer.hit("kept")]).toEqual([true, false, true]);
  await expect(buffer.flush()).rejects.toMatchObject({ code: "network" });
  expect([buffer.hit("kept"), buffer.hit("kept", 1e12)]).toEqual([true, false]);
  await expect(buffer.close()).rejects.toMatchObject({ code: "network" });
  isDown = false;
  await buffer.close();
  expect([await hitsOf("kept"), await hitsOf("refused")]).toEqual([3, 0]);
});

test("a bad hit is refused alone", () => {
  const buffer = connect().client.buffer();
  for (const key of ["", "é".repeat(129), "\ud800", 7]) expect(() => buffer.hit(key)).toThrow("key: must be");
  for (const count of [0, 1.5, Number.NaN]) expect(() => buffer.hit("k", count)).toThrow("count: must be");
});

test("the longest keys go in batches that fit a body, and a refused batch does not block the rest", async () => {
  const wire = vi.fn(() => Response.json({ recorded: 0 }));
  wire.mockReturnValueOnce(Response.json({ code: "counter_full", detail: "Full." }, { status: 422 }));
  const { client, sent } = connect({}, wire);
  const buffer = client.buffer({ flushMs: 60_000 });
  for (const index of range(1001)) buffer.hit(String(index).padStart(256, "\u0001"));
  await expect(buffer.flush()).rejects.toMatchObject({ code: "counter_full" });
  await buffer.close();
  expect(sent.map((batch) => batch.length)).toEqual([500, 500, 1]);
  expect(JSON.stringify(sent[0]).length).toBeLessThan(2 ** 20);
});

test("every hit counts once, whichever calls and replies are lost and however flushes overlap", async () => {
  const steps = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constantFrom("flush", "await")));
  const faults = fc.array(fc.constantFrom(down, losingReplies(Infinity), sound));
  const property = fc.asyncProperty(steps, faults, async (plan, wires) => {
    const key = crypto.randomUUID();
    let left = wires;
    const { client } = connect({ retries: 0 }, (deliver, call) => (left[call.number - 1] ?? sound)(deliver, call));
    const buffer = client.buffer({ flushMs: 60_000 });
    let added = 0;
    for (const step of plan) {
      if (step === "flush") buffer.flush().catch(() => {});
      else if (step === "await") await buffer.flush().catch(() => {});
      else if (buffer.hit(key, step)) added += step;
    }
    left = [];
    await buffer.close();
    expect(await hitsOf(key)).toBe(added);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
