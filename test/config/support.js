import { env } from "cloudflare:workers";
import { vi } from "vitest";

/** Counts the single-row queries that the Worker and its objects make from now on. */
export function countQueries() {
  const spy = vi.spyOn(Object.getPrototypeOf(env.DB.prepare("SELECT 1")), "first");
  return () => spy.mock.calls.length;
}
