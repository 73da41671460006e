import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { currentConfig } from "../../src/config/cache.ts";
import { configure, intercepted, range } from "../support/api.js";
import { jump, SECOND } from "../support/clock.js";
import { countQueries } from "./support.js";

const ISOLATES = 10_000;
const SECONDS = 6;

test("10,000 busy isolates cost D1 under 3 queries a second, and no copy over 400 calls a second", async () => {
  await configure({});
  const queries = countQueries();
  let [calls, pending] = [new Map(), []];
  const CONFIG_COPY = intercepted(env.CONFIG_COPY, (_, send, name) => {
    calls.set(name, (calls.get(name) ?? 0) + 1);
    pending.push(send());
    return pending.at(-1);
  });
  const isolates = range(ISOLATES).map(() => ({ DB: env.DB, KEYS: {}, CONFIG_COPY }));
  const callsEachSecond = [];
  for (const second of range(SECONDS)) {
    // A fifth of the isolates start in each of the first five seconds. From then on each has a request every second.
    for (const [index, isolate] of isolates.slice(0, ((second + 1) * ISOLATES) / 5).entries()) {
      currentConfig(isolate);
      if (index % 50 === 49) await Promise.all(pending.splice(0));
    }
    callsEachSecond.push(...calls.values());
    calls = new Map();
    jump(SECOND);
  }
  expect(callsEachSecond.reduce((sum, count) => sum + count)).toBe((ISOLATES * SECONDS) / 5);
  expect(Math.max(...callsEachSecond)).toBeLessThan(400);
  expect(queries() / SECONDS).toBeLessThan(3);
});
