// A user's Node program. It is type-checked without Cloudflare's types, and then run against the local Worker.
import assert from "node:assert/strict";
import { Hono } from "hono";
import { createClient, TallygateError } from "tallygate/client";
import { defineLimits, type HitCounter, QueueCounter, Ring, RunningTotalRing, StripedCounter } from "tallygate/core";
import { rateLimit } from "tallygate/hono";

const counters: HitCounter[] = [new Ring(), new QueueCounter(), new RunningTotalRing(), new StripedCounter(2)];
for (const counter of counters) {
  counter.hit(1, 3);
  assert.deepEqual([counter.count(300), counter.count(301)], [3, 0]);
}
const limits = defineLimits({ limit: 1, window: "1s", algorithm: "sliding-log" });
assert.equal(limits.peek(limits.take(undefined, 0).state, 400).retryAfterMs, 600);

const [url = "", key] = [process.env.TALLYGATE_URL, process.env.TALLYGATE_KEY];
const client = createClient({ url, key, timeoutMs: 30_000 });
const buffer = client.buffer();
buffer.hit("page", 2);
await buffer.close();
assert.equal((await client.hits({ key: "page" })).hits, 2);
assert.equal((await client.play("intro", { viewer: "ada" })).reportAfterMs, 30_000);
assert.equal((await client.views("intro")).views, 0);
// @ts-expect-error A cost is not text, which shows that the types are not `any`.
await assert.rejects(client.limit({ key: "ada", cost: "1" }), TallygateError);

const app = new Hono<{ Variables: { user: string } }>();
app.use(rateLimit({ limiter: client, key: (c) => c.req.header("x-user"), policy: "hourly" }));
app.get("/", (c) => c.text(c.get("rateLimit").remaining.toFixed(), 200, { "x-own": "kept" }));
const visit = () => app.request("/", { headers: { "x-user": "grace" } });
const passed = await visit();
assert.deepEqual(
  [await passed.text(), passed.headers.get("x-own"), passed.headers.get("ratelimit")],
  ["0", "kept", '"hourly";r=0;t=3600'],
);
assert.equal((await visit()).status, 429);
