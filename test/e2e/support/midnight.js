import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll } from "vitest";
import { DAY, MINUTE, SECOND } from "./lab.js";

/** Longer than a suite that calls this takes. */
const NEEDED_MS = 5 * MINUTE;

/** Keeps a suite on the real clock within one UTC day, by waiting out a midnight that is near. Call it first. */
export function avoidMidnight() {
  beforeAll(async () => {
    const leftMs = DAY - (Date.now() % DAY);
    if (leftMs < NEEDED_MS) await sleep(leftMs + SECOND);
  }, NEEDED_MS + MINUTE);
}
