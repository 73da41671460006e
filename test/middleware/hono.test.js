import { exports } from "cloudflare:workers";
import { Hono } from "hono";
import { expect, test } from "vitest";
import { rateLimit } from "../../src/middleware/hono.ts";

function appWith(options, handler = (c) => c.text(`${c.get("rateLimit")?.remaining}`)) {
  const app = new Hono()
    .use(rateLimit({ limiter: () => exports.TallygateService, policy: { limit: 2, window: "1h" }, ...options }))
    .all("*", handler);
  return (ip, headers, method) => app.request("/", { method, headers: { "cf-connecting-ip": ip, ...headers } });
}

test("it limits by address, IPv6 by /56, and hands the decision to the handler", async () => {
  const visit = appWith();
  expect(await (await visit("2001:db8:0:100::1")).text()).toBe("1");
  expect(await (await visit("2001:db8:0:1ff::2")).text()).toBe("0");
  const refused = await visit("2001:db8:0:1aa::3");
  expect([refused.status, refused.headers.get("retry-after"), (await refused.json()).reason]).toEqual([
    429,
    "1800",
    "limited",
  ]);
  expect((await visit("2001:db8:0:200::1")).status).toBe(200);
});

test("the key, cost and refusal can come from the request, and preflights are free", async () => {
  const visit = appWith({
    key: (c) => c.req.header("x-user"),
    cost: () => 2,
    onRefused: (c) => c.text("Slow down", 429),
  });
  await visit(
    "192.0.2.1",
    { "x-user": "ana", origin: "https://a.example", "access-control-request-method": "GET" },
    "OPTIONS",
  );
  expect((await visit("192.0.2.1", { "x-user": "ana" })).status).toBe(200);
  const refused = await visit("192.0.2.2", { "x-user": "ana" });
  expect([await refused.text(), refused.headers.get("retry-after")]).toEqual(["Slow down", "3600"]);
  expect((await visit("192.0.2.1")).status).toBe(200);
});

test("its headers survive a reply whose own cannot be changed, and join those of the origin", async () => {
  const redirected = await appWith({}, () => Response.redirect("https://a.example/", 302))("192.0.2.3");
  expect([redirected.status, redirected.headers.get("ratelimit")]).toEqual([302, '"inline-1h";r=1;t=1800']);
  const joined = await appWith({}, () => new Response("", { headers: { ratelimit: '"own";r=5' } }))("192.0.2.4");
  expect(joined.headers.get("ratelimit")).toBe('"own";r=5, "inline-1h";r=1;t=1800');
});
