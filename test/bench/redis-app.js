// The Redis peer's HTTP server. redis-peer.js runs it in a process of its own, and is told its port.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { Redis } from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";

// Redis may still be starting, and the client connects again by itself.
const storeClient = new Redis(process.argv[2]).on("error", () => {});
await storeClient.ping();

const limiters = {};
const app = new Hono().post("/limit", async (c) => {
  const { key, limit } = await c.req.json();
  // Like Tallygate, it refuses a key that has run out from memory.
  limiters[limit] ??= new RateLimiterRedis({
    storeClient,
    points: limit,
    duration: 3600,
    inMemoryBlockOnConsumed: limit,
  });
  try {
    return c.json({ allowed: true, remaining: (await limiters[limit].consume(key)).remainingPoints });
  } catch (refusal) {
    if (refusal instanceof Error) throw refusal;
    return c.json({ allowed: false, retryAfterMs: refusal.msBeforeNext }, 429);
  }
});

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => process.send(port));
process.on("disconnect", () => process.exit());
