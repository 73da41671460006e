import { vi } from "vitest";

/** No test sleeps this long, so a timer of this length is a deadline. */
const DEADLINE_MS = 1000;
const LOOK_MS = 10;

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
    const id = --lastId;
    deadlines.set(id, { dueMs: Date.now() + ms, isDue: false });
    // A callback has to run in the object that set it, which `elapse` cannot enter. So each timer looks for itself.
    const look = () => {
      if (deadlines.get(id)?.isDue === false) set(look, LOOK_MS);
      else if (deadlines.delete(id)) callback(...values);
    };
    set(look, LOOK_MS);
    return id;
  };
  globalThis.clearTimeout = (id) => void (deadlines.delete(id) || clear(id));
  return () => {
    deadlines.clear();
    Object.assign(globalThis, { setTimeout: set, clearTimeout: clear });
  };
}

/** Moves the clock, and lets the timers of a second or more that fall due fire. It runs no alarm. */
export async function elapse(ms) {
  vi.setSystemTime(Date.now() + ms);
  for (const deadline of deadlines.values()) deadline.isDue ||= deadline.dueMs <= Date.now();
  await scheduler.wait(2 * LOOK_MS);
}
