import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { publicLocation } from "../../src/gate/location.ts";
import worker from "../../src/index.ts";
import { configure } from "../support/api.js";
import { hourly, mockOrigin, passed, visit, visitor } from "./support.js";

const policies = {
  five: hourly(5),
  trial: hourly(1, { shadow: true }),
  spaced: { limits: [{ algorithm: "leaky-bucket", limit: 3, window: "1m", burst: 5 }] },
};
const rules = [
  { name: "real", path: "/page", policy: "five" },
  { name: "draft", path: "/page", policy: "trial" },
  { name: "brouillon, café", path: "/page", policy: "trial" },
  { name: "spaced", path: "/spaced", policy: "spaced" },
];

let origin;
beforeEach(async () => {
  visitor.next();
  origin = mockOrigin();
  await configure({ policies, sites: [{ host: "shop.example", origin: "http://origin.example:81/base", rules }] });
});
afterEach(() => vi.restoreAllMocks());

test.each([
  ["http://origin.example:81/base/folder/?a=1#b", "https://shop.example/folder/?a=1#b"],
  ["HTTP://Origin.Example:81/base", "https://shop.example/"],
  ["//origin.example:81/base/x", "https://shop.example/x"],
  ["http://origin.example:81/other", "https://shop.example/other"],
  ["https://shop.example/base/x", "https://shop.example/x"],
  ["/base/folder/", "/folder/"],
  ["/base?a=1", "/?a=1"],
  ["/base//other.example/", "https://shop.example//other.example/"],
  ...[
    "/basement",
    "/elsewhere",
    "next/",
    "?page=2",
    "https://shop.example/x",
    "http://origin.example:82/base/x",
    "https://login.example/base/x?back=http://origin.example:81/",
    "app://origin.example:81/base/x",
    "http://[",
  ].map((location) => [location, location]),
])("the origin's location %s is the visitor's %s", (location, expected) => {
  const [from, visited] = [new URL("http://origin.example:81/base/"), new URL("https://shop.example/page")];
  expect(publicLocation(location, from, visited)).toBe(expected);
});

test("every field that names the origin is rewritten, also where no rule matches", async () => {
  const there = "http://origin.example:81/base/x";
  const headers = { location: there, "content-location": "/base/y", refresh: `3; url=${there}` };
  origin.mockResolvedValue(new Response(null, { status: 301, headers }));
  expect(Object.fromEntries((await visit("/free")).headers)).toEqual({
    location: "https://shop.example/x",
    "content-location": "/y",
    refresh: "3; url=https://shop.example/x",
  });
});

test("shadow rules tell the origin and not the client, and a client cannot speak for them", async () => {
  const forged = { "tallygate-shadow": "forged", tallygate_shadow: "forged" };
  const told = () => [...origin.mock.lastCall[0].headers].filter(([name]) => name.startsWith("tallygate"));
  for (const path of ["/free", "/page"]) {
    await visit(path, forged);
    expect(told()).toEqual([]);
  }
  const { headers } = await visit("/page", forged);
  expect(told()).toEqual([["tallygate-shadow", "draft, brouillon%2C caf%C3%A9"]]);
  expect([headers.get("ratelimit"), headers.get("ratelimit-policy")]).toEqual([
    '"five";r=3;t=720',
    '"five";q=5;w=3600',
  ]);
});

test("a client that hangs up while it is delayed never reaches the origin", async () => {
  await passed(1, "/spaced");
  const client = new AbortController();
  const wait = scheduler.wait.bind(scheduler);
  vi.spyOn(scheduler, "wait").mockImplementation((...values) => {
    queueMicrotask(() => client.abort());
    return wait(...values);
  });
  const init = { headers: { "cf-connecting-ip": visitor.address }, signal: client.signal };
  const reply = await worker.fetch(new Request("https://shop.example/spaced", init), env, createExecutionContext());
  expect([reply.status, origin.mock.calls.length]).toEqual([499, 1]);
});
