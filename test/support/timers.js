import { vi } from "vitest";

/** No test sleeps this long, so a timer of this length is a deadline. */
const DEADLINE_MS = 1000;
const NEVER_MS = 2 ** 31 - 1;

const deadlines = new Map();

/**
 * Stops timers of a second or more from firing by themselves, so that a busy machine misses no deadline. The function
 * that it returns undoes that, and drops whatever still waits, which would otherwise wake in another file's test.
 */
export function controlTimers() {
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  const { wait } = scheduler;
  let released = false;
  globalThis.setTimeout = (callback, ms, ...values) => {
    const fire = () => released || callback(...values);
    if (!(ms >= DEADLINE_MS)) return set(fire, ms);
    const id = set(() => {}, NEVER_MS);
    deadlines.set(id, { dueMs: Date.now() + ms, fire });
    return id;
  };
  globalThis.clearTimeout = (id) => {
    deadlines.delete(id);
    clear(id);
  };
  scheduler.wait = (...values) =>
    wait.apply(scheduler, values).then(() => (released ? new Promise(() => {}) : undefined));
  return () => {
    released = true;
    scheduler.wait = wait;
    Object.assign(globalThis, { setTimeout: set, clearTimeout: clear });
  };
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
