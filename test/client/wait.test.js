import { afterEach, expect, test, vi } from "vitest";
import { DAY, jump } from "../support/clock.js";
import { connect, down } from "./support.js";

const clientOf = (options, wire) => connect({ retries: 0, ...options }, wire).client;

/** Makes each wait move the clock and end at once. Returns the waits, as they happen. */
function skipWaits() {
  const [waits, realTimeout] = [[], setTimeout];
  vi.stubGlobal("setTimeout", (callback, ms) => {
    if (callback.name !== "wake") return realTimeout(callback, ms);
    waits.push(ms);
    jump(ms);
    return realTimeout(callback, 0);
  });
  return waits;
}

afterEach(() => vi.unstubAllGlobals());

test("a refused call waits exactly until it can pass", async () => {
  const [client, waits] = [clientOf(), skipWaits()];
  const request = { key: "bucket", policy: { limit: 2, window: "3s" } };
  for (const _ of [1, 2, 3, 4]) expect((await client.wait(request)).allowed).toBe(true);
  expect(waits).toEqual([1500, 1500]);
});

test("a leaky bucket's delay is waited out, with no second call", async () => {
  const [client, waits] = [clientOf(), skipWaits()];
  const request = { key: "leaky", policy: { limit: 4, window: "1s", algorithm: "leaky-bucket" } };
  await client.wait(request);
  expect(await client.wait(request)).toMatchObject({ allowed: true, delayMs: 250 });
  expect(waits).toEqual([250]);
});

test("a wait that is longer than a timer can be is made in parts", async () => {
  const [client, waits] = [clientOf(), skipWaits()];
  const request = { key: "monthly", policy: { limit: 1, window: "30d" } };
  for (const _ of [1, 2]) await client.wait(request, { maxWaitMs: Infinity });
  expect(waits).toEqual([2 ** 31 - 1, 30 * DAY - (2 ** 31 - 1)]);
});

test("a turn that is too far off, or never comes, throws without waiting", async () => {
  const [client, waits] = [clientOf(), skipWaits()];
  const request = { key: "far", policy: { limit: 1, window: "1s" } };
  await client.wait(request, { maxWaitMs: 0 });
  await expect(client.wait(request, { maxWaitMs: 999 })).rejects.toMatchObject({
    code: "max_wait",
    problem: { retryAfterMs: 1000 },
  });
  await expect(client.wait({ ...request, cost: 2 })).rejects.toMatchObject({ code: "too_costly" });
  expect(waits).toEqual([]);
});

test("a client that fails closed waits through an outage, up to its maximum", async () => {
  const [client, waits] = [clientOf({ onFailure: "closed" }, down), skipWaits()];
  await expect(client.wait({ key: "k" }, { maxWaitMs: 2500 })).rejects.toMatchObject({ code: "max_wait" });
  expect(waits).toEqual([1000, 1000]);
});

test("an abort ends a wait", async () => {
  const client = clientOf();
  const request = { key: "aborted", policy: { limit: 1, window: "1h" } };
  await client.wait(request);
  await expect(client.wait(request, { maxWaitMs: Infinity, signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
});
