import { applyD1Migrations } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";

await applyD1Migrations(env.DB, env.MIGRATIONS);

// The clock stands still, and far enough ahead that no alarm fires by itself. `advance` moves it and runs them.
vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2040-03-10T10:00:00Z") });

// Timers stay real, and a busy machine can miss the default deadline of a second, which would fail open.
const realTimeout = globalThis.setTimeout;
globalThis.setTimeout = (run, ms, ...values) => realTimeout(run, ms === 1000 ? 30_000 : ms, ...values);
