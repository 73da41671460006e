import { env } from "cloudflare:workers";
import { vi } from "vitest";

function failing(target, methods) {
  const spies = methods.map((method) => vi.spyOn(target, method).mockRejectedValue(new Error("The service is down")));
  return () => {
    for (const spy of spies) spy.mockRestore();
  };
}

/** Makes D1 fail for the Worker and its objects, until the returned function is called. */
export function breakD1() {
  const mends = [
    failing(Object.getPrototypeOf(env.DB), ["batch"]),
    failing(Object.getPrototypeOf(env.DB.prepare("SELECT 1")), ["first", "all", "run"]),
  ];
  return () => mends.map((mend) => mend());
}

export const breakR2 = () => failing(Object.getPrototypeOf(env.VIEW_LOG), ["put"]);

/** An error as the runtime throws it from a call to an object. */
export const objectError = (flags) => Object.assign(new Error("The object failed"), flags);

/** Keeps expected faults out of the test's output, and returns the events that were logged. */
export function captureFaults() {
  const events = [];
  vi.spyOn(console, "error").mockImplementation((event) => events.push(event));
  return events;
}
