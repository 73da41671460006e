import { describe, expect, test } from "vitest";
import { api, body, configure, limit, newIsolate, range } from "../support/api.js";
import { advanceToNext, jump, MINUTE, SECOND } from "../support/clock.js";

import { countingIsolate } from "./support.js";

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
