// Runs before each file of tests inside workerd.
import { afterAll, vi } from "vitest";
import { holdDeadlines } from "./timers.js";

// The clock stands still, and far enough ahead that no alarm fires by itself. `advance` moves it and runs them.
vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2040-03-10T10:00:00Z") });
const releaseDeadlines = holdDeadlines();

// The files that need no bindings take turns in one workerd.
afterAll(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  releaseDeadlines();
});
