import { describe, expect, test } from "vitest";
import { api, body, configure, limit, newIsolate, range } from "../support/api.js";
import { jump, SECOND } from "../support/clock.js";
import { elapse } from "../support/timers.js";

import { countingIsolate } from "./support.js";

test("calls that overlap on one key travel together, and each gets its own decision", async () => {
  const isolate = countingIsolate();
  await isolate.limit("warm-up");
  const decisions = await Promise.all(range(50).map(() => isolate.limit("merged", { limit: 30, window: "1h" })));
  const remaining = decisions.filter(({ allowed }) => allowed).map((decision) => decision.remaining);
  expect(remaining.sort((a, b) => a - b)).toEqual(range(30));
  expect(isolate.replies.length).toBeLessThan(25);
});

describe("the refusal cache", () => {
  test("remembers each of a key's policies, whatever the others answer", async () => {
    const isolate = countingIsolate();
    const policies = [
      { limit: 1, window: "1m" },
      { limit: 1, window: "1h" },
      { limit: 1000, window: "1d" },
    ];
    for (const _ of range(20)) for (const policy of policies) await isolate.limit("stacked", policy);
    expect(isolate.replies).toHaveLength(1 + 1 + 20);
  });

  test("answers as the object would, for any cost", async () => {
    const isolate = countingIsolate();
    const policy = [
      { limit: 50, window: "10s" },
      { algorithm: "sliding-log", limit: 60, window: "1m" },
    ];
    await isolate.limit("alike", policy, { cost: 48 });
    for (const cost of [9, 30, 51]) {
      jump(300);
      expect(await isolate.limit("alike", policy, { cost })).toEqual(
        await newIsolate().limit("alike", policy, { cost }),
      );
    }
    expect(isolate.replies).toHaveLength(1);
    expect((await isolate.limit("alike", policy, { cost: 2 })).allowed).toBe(true);
  });

  test("is cleared by a reset, a settle or a new policy in its isolate, and lapses within a second elsewhere", async () => {
    const other = newIsolate();
    const spend = async (id) => (await limit("cleared", "tight", id && { id })).allowed;
    await configure({ policies: { tight: { limits: [{ limit: 1, window: "1h" }] } } });
    expect([await spend("a"), await spend(), await spend("a")]).toEqual([true, false, true]);
    expect((await other.limit("cleared", "tight")).allowed).toBe(false);

    body(await api("POST", "/limit/settle", { key: "cleared", id: "a", cost: 0 }));
    expect([await spend(), await spend()]).toEqual([true, false]);
    await configure({ policies: { tight: { limits: [{ limit: 2, window: "1h" }] } } });
    expect([await spend(), await spend()]).toEqual([true, false]);
    body(await api("POST", "/limit/reset", { key: "cleared" }));
    expect(await spend()).toBe(true);
    body(await api("POST", "/limit/reset", { key: "cleared" }));
    jump(SECOND);
    expect((await other.limit("cleared", "tight")).allowed).toBe(true);
  });

  test("tells the key's home of its refusals within seconds", async () => {
    for (const _ of range(10)) await limit("told", { limit: 1, window: "1h" });
    await elapse(5 * SECOND);
    const totals = async () => body(await api("GET", "/totals?key=told"));
    for (let tries = 0; tries < 1000 && (await totals()).denied === 0; tries++);
    expect(await totals()).toMatchObject({ allowed: 1, denied: 9 });
  });
});
