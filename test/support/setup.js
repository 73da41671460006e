// Runs before each file of tests inside workerd. Files take turns in one workerd, which is slow to start, and each
// finds it as new: empty storage, and a Worker with empty caches.
import { env } from "cloudflare:workers";
import { afterAll, vi } from "vitest";
import { watchObjects } from "./objects.js";
import { controlTimers } from "./timers.js";

await env.DB.batch(env.MIGRATIONS.flatMap(({ queries }) => queries.map((sql) => env.DB.prepare(sql))));

// The clock stands still, and far enough ahead that no alarm fires by itself. `advance` moves it and runs them.
vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2040-03-10T10:00:00Z") });
const releaseTimers = controlTimers();
const releaseObjects = watchObjects();

afterAll(async () => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.useRealTimers();
  releaseTimers();
  releaseObjects();
  await (await import("cloudflare:test")).reset();
  vi.resetModules();
});
