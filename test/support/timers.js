import { vi } from "vitest";

/** No test sleeps this long, so a timer of this length is a deadline. */
const DEADLINE_MS = 1000;

/** By a negative id of our own, since workerd numbers the timers of each request and object from 1. */
const deadlines = new Map();
let lastId = 0;

/**
 * Stops timers of a second or more from firing by themselves, so that a busy machine misses no deadline. Returns the
 * function that undoes that.
 */
export function holdDeadlines() {
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  globalThis.setTimeout = (callback, ms, ...values) => {
    if (!(ms >= DEADLINE_MS)) return set(callback, ms, ...values);
    // Through a promise, the callback runs in the request or object that set the timer.
    const { promise, resolve } = Promise.withResolvers();
    promise.then(() => callback(...values));
    deadlines.set(--lastId, { dueMs: Date.now() + ms, fire: resolve });
    return lastId;
  };
  globalThis.clearTimeout = (id) => void (deadlines.delete(id) || clear(id));
  return () => {
    deadlines.clear();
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
