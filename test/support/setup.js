import { applyD1Migrations } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";

await applyD1Migrations(env.DB, env.MIGRATIONS);

// The clock stands still, and far enough ahead that no alarm fires by itself. `advance` moves it and runs them.
vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2040-03-10T10:00:00Z") });
