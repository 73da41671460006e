import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { api, body, configure, intercepted, limit, newIsolate, range } from "../support/api.js";
import { advanceToNext, jump, MINUTE, SECOND } from "../support/clock.js";
import { elapse } from "../support/timers.js";

function countingIsolate() {
  const replies = [];
  const KEYS = intercepted(env.KEYS, async (_, send) => {
    const reply = await send();
    replies.push(reply);
    return reply;
  });
  return { replies, ...newIsolate({ KEYS }) };
}

test("calls that overlap on one key travel together, and each gets its own decision", async () => {
  const isolate = countingIsolate();
  await isolate.limit("warm-up");
  const decisions = await Promise.all(range(50).map(() => isolate.limit("merged", { limit: 30, window: "1h" })));
  const remaining = decisions.filter(({ allowed }) => allowed).map((decision) => decision.remaining);
  expect(remaining.sort((a, b) => a - b)).toEqual(range(30));
  expect(isolate.replies.length).toBeLessThan(25);
});

describe("the refusal cache", () => {
  test.each(["token-bucket", "sliding-window", "sliding-log", "fixed-window"])(
    "%s: in a flood at 100 times the limit, under 1 refusal in 50 reaches the object",
    async (algorithm) => {
      const isolate = countingIsolate();
      const policy = { algorithm, limit: 100, window: "1m" };
      await advanceToNext(MINUTE);
      await isolate.limit(algorithm, policy, { cost: 100 });
      const decisions = [];
      for (const _ of range(2000)) {
        jump(6);
        decisions.push(await isolate.limit(algorithm, policy));
      }
      const allowed = decisions.filter((decision) => decision.allowed).length;
      expect((isolate.replies.length - 1 - allowed) / (2000 - allowed)).toBeLessThan(0.02);
    },
  );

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
    elapse(5 * SECOND);
    const totals = async () => body(await api("GET", "/totals?key=told"));
    for (let tries = 0; tries < 1000 && (await totals()).denied === 0; tries++);
    expect(await totals()).toMatchObject({ allowed: 1, denied: 9 });
  });
});

describe("a leased policy", () => {
  const [ISOLATES, LIMIT, BLOCK] = [4, 2000, 20];
  const lease = (algorithm) =>
    configure({ policies: { wide: { limits: [{ algorithm, limit: LIMIT, window: "10s" }], consistency: "leased" } } });

  test("never hands out more than it has, wastes at most a block in each isolate, and saves most calls", async () => {
    await lease("token-bucket");
    const isolates = range(ISOLATES).map(countingIsolate);
    let admitted = 0;
    for (const _ of range(600)) {
      for (const { allowed } of await Promise.all(isolates.map((isolate) => isolate.limit("wide-1", "wide"))))
        admitted += allowed;
    }
    expect(admitted).toBeLessThanOrEqual(LIMIT);
    expect(admitted).toBeGreaterThanOrEqual(LIMIT - ISOLATES * BLOCK);
    expect(isolates.flatMap(({ replies }) => replies).length).toBeLessThan(LIMIT / 10);
  });

  test("admits at most one block for each isolate over the limit in any window", async () => {
    await lease("sliding-log");
    const isolates = range(ISOLATES).map(() => newIsolate());
    const times = [];
    for (const _ of range(1500)) {
      for (const { allowed } of await Promise.all(isolates.map((isolate) => isolate.limit("wide-2", "wide"))))
        if (allowed) times.push(Date.now());
      jump(12);
    }
    const fullest = Math.max(
      ...times.map((ms, index) => index + 1 - times.findIndex((earlier) => earlier > ms - 10 * SECOND)),
    );
    expect(fullest).toBeGreaterThanOrEqual(LIMIT - ISOLATES * BLOCK);
    expect(fullest).toBeLessThanOrEqual(LIMIT + ISOLATES * BLOCK);
  });

  test("wastes nothing on a quiet key, and takes no id", async () => {
    await lease("fixed-window");
    await advanceToNext(10 * SECOND);
    for (const _ of range(3)) {
      await limit("wide-3", "wide");
      jump(3 * SECOND);
    }
    expect(body(await api("POST", "/limit/peek", { key: "wide-3", policy: "wide" })).remaining).toBe(LIMIT - 3);
    expect(await limit("wide-3", "wide", { id: "a" })).toMatchObject({
      policy: "wide",
      detail: expect.stringMatching(/^id: cannot be used with the leased policy/),
    });
  });
});
