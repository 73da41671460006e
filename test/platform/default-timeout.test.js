import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { configure, intercepted, newIsolate } from "../support/api.js";
import { captureFaults } from "../support/outage.js";
import { elapse } from "../support/timers.js";

test("by default a decision waits one second for its object, and then fails open", async () => {
  captureFaults();
  await configure({ policies: { api: { limits: [{ limit: 5, window: "1h" }] } } });
  const asked = Promise.withResolvers();
  const isolate = newIsolate({
    KEYS: intercepted(env.KEYS, () => {
      asked.resolve();
      return new Promise(() => {});
    }),
  });
  const decided = vi.fn();
  const decision = isolate.limit("slow", "api");
  decision.then(decided);
  await asked.promise;

  await elapse(999);
  expect(decided).not.toHaveBeenCalled();
  await elapse(1);
  expect(await decision).toMatchObject({ allowed: true, reason: "degraded" });
});
