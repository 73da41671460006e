import { vi } from "vitest";
import { call, range } from "../support/api.js";

export const hourly = (limit, more) => ({ limits: [{ limit, window: "1h" }], ...more });

/** Stands in for the origin, which answers with the status in the request's `x-status`. Returns the spy. */
export const mockOrigin = () =>
  vi
    .spyOn(globalThis, "fetch")
    .mockImplementation(async ({ headers }) => new Response("", { status: Number(headers.get("x-status") ?? 200) }));

/** The address that visits come from. Each test takes the next, so that it starts with a whole budget. */
export const visitor = {
  number: 0,
  next() {
    this.address = `203.0.113.${++this.number}`;
    return this.address;
  },
};

export const visit = (path, headers, ip = visitor.address, method = "GET") =>
  call(method, path, undefined, { host: "shop.example", ip, headers });

/** How many of `count` visits, one after the other, are not refused. */
export async function passed(count, ...request) {
  let total = 0;
  for (const _ of range(count)) total += (await visit(...request)).status !== 429;
  return total;
}
