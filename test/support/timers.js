import { vi } from "vitest";

/** No test sleeps this long, so a timer of this length is a deadline. */
const DEADLINE_MS = 1000;
const NEVER_MS = 2 ** 31 - 1;

const deadlines = new Map();

/** Stops timers of a second or more from firing by themselves, so that a busy machine misses no deadline. */
export function holdDeadlines() {
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  deadlines.clear();
  globalThis.setTimeout = (callback, ms, ...values) => {
    if (!(ms >= DEADLINE_MS)) return set(callback, ms, ...values);
    const id = set(() => {}, NEVER_MS);
    deadlines.set(id, { dueMs: Date.now() + ms, fire: () => callback(...values) });
    return id;
  };
  globalThis.clearTimeout = (id) => {
    deadlines.delete(id);
    clear(id);
  };
  return () => Object.assign(globalThis, { setTimeout: set, clearTimeout: clear });
}

/** Moves the clock, and fires the timers of a second or more that fall due. It runs no alarm. */
export function elapse(ms) {
  vi.setSystemTime(Date.now() + ms);
  for (const [id, { dueMs, fire }] of deadlines) {
    if (dueMs > Date.now()) continue;
    deadlines.delete(id);
    fire();
  }
}
