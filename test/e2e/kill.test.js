import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, test } from "vitest";
import { range } from "./support/lab.js";
import { startServer } from "./support/server.js";

const [CALLERS, EACH, QUOTA, KILLS] = [32, 400, 250, 4];
const POLL = { timeout: 90_000, interval: 500 };

const yesterdayOrToday = () => [86_400_000, 0].map((ms) => new Date(Date.now() - ms).toISOString().slice(0, 10));

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

function json({ status, text, json }, expected = 200) {
  expect(status, text).toBe(expected);
  return json;
}

/** Miniflare does not tell workerd's process id, so it is looked up among this process's own children. */
function workerdId() {
  const children = execFileSync("pgrep", ["-P", String(process.pid), "workerd"], { encoding: "utf8" })
    .trim()
    .split("\n");
  expect(children).toHaveLength(1);
  return Number(children[0]);
}

/** Sends calls from many connections, kills workerd after `killAfter` replies, and returns the calls that got none. */
async function sendUntilKilled(calls, killAfter) {
  const [waiting, cutOff, id] = [[...calls], [], workerdId()];
  let replies = 0;
  async function caller() {
    while (waiting.length > 0 && replies < killAfter) {
      const call = waiting.shift();
      const reply = await call.send().catch((error) => (replies >= killAfter ? undefined : Promise.reject(error)));
      if (!reply) cutOff.push(call);
      else {
        call.check(reply);
        if (++replies === killAfter) process.kill(id, "SIGKILL");
      }
    }
  }
  await Promise.all(range(CALLERS).map(caller));
  return { cutOff, waiting };
}

test("when workerd is killed under load, nothing acknowledged is lost and no retry counts twice", async () => {
  const quota = {
    limits: [{ limit: QUOTA, window: "1d", algorithm: "sliding-log" }],
    timeout: "30s",
    onFailure: "closed",
  };
  const views = { shortVideos: true, splitAt: 20, shards: 3, burst: { enabled: false } };
  json(await server.admin("PUT", "/config", { policies: { quota }, views, storage: { flushInterval: "1s" } }));
  json(await server.admin("PUT", "/videos/clip", { duration: "1s" }));
  const tokens = [];
  for (const index of range(EACH))
    tokens.push(json(await server.api("POST", "/videos/clip/plays", { viewer: `viewer-${index}` }), 201).token);
  const report = (token) => server.call("POST", "/videos/clip/views", { token });
  await expect.poll(async () => (await report(tokens.at(-1))).status, POLL).toBe(202);

  const reasons = [];
  let calls = range(EACH).flatMap((index) => [
    { send: () => report(tokens[index]), check: (reply) => json(reply, 202) },
    { send: () => server.api("POST", "/hits", { key: "page", id: `hit-${index}` }), check: json },
    {
      send: () => server.api("POST", "/limit", { key: "user", policy: "quota", id: `call-${index}` }),
      check: (reply) => reasons.push(reply.json.reason),
    },
  ]);
  let callsCutOff = 0;
  for (const _ of range(KILLS)) {
    const { cutOff, waiting } = await sendUntilKilled(calls, 200);
    callsCutOff += cutOff.length;
    calls = [...cutOff, ...waiting];
    await server.miniflare.dispose();
    await server.boot();
  }
  await sendUntilKilled(calls, Number.POSITIVE_INFINITY);

  expect(callsCutOff).toBeGreaterThan(0);
  expect(reasons.toSorted()).toEqual([...Array(EACH - QUOTA).fill("limited"), ...Array(QUOTA).fill("ok")]);
  expect(json(await server.api("GET", "/hits?key=page")).hits).toBe(EACH);

  async function stored() {
    const logs = await Promise.all(yesterdayOrToday().map((day) => server.admin("GET", `/log?day=${day}`)));
    return {
      hits: json(await server.api("GET", "/totals?key=page")).hits,
      allowed: json(await server.api("GET", "/totals?key=user")).allowed,
      views: json(await server.call("GET", "/videos/clip")).views,
      logged: logs.flatMap(({ text }) => text.split("\n").filter(Boolean)).length,
    };
  }
  await expect.poll(stored, POLL).toEqual({ hits: EACH, allowed: QUOTA, views: EACH, logged: EACH });
});
