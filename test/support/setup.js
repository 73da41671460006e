// Runs before each file of tests inside workerd.
import { env } from "cloudflare:workers";
import { afterAll, vi } from "vitest";
import { holdDeadlines } from "./timers.js";

await env.DB.batch(env.MIGRATIONS.flatMap(({ queries }) => queries.map((sql) => env.DB.prepare(sql))));

// The clock stands still, and far enough ahead that no alarm fires by itself. `advance` moves it and runs them.
vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2040-03-10T10:00:00Z") });
afterAll(holdDeadlines());
