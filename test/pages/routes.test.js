import { expect, test } from "vitest";
import { call } from "../support/api.js";

const PAGES = [
  ["/player.js", "text/javascript", "public, max-age=3600, stale-while-revalidate=86400"],
  ["/dashboard", "text/html", "no-cache"],
  ["/dashboard/app.js", "text/javascript", "no-cache"],
  ["/dashboard/app.css", "text/css", "no-cache"],
  ["/dashboard/icon.svg", "image/svg+xml", "no-cache"],
];

test.for(PAGES)("%s is served with no key, as %s, and revalidates by its ETag", async ([path, type, caching]) => {
  const { status, headers } = await call("GET", path);
  expect([status, headers.get("content-type"), headers.get("cache-control")]).toEqual([
    200,
    `${type}; charset=utf-8`,
    caching,
  ]);

  const etag = headers.get("etag");
  const ifNoneMatch = (tags) => call("GET", path, undefined, { headers: { "if-none-match": tags } });
  for (const tags of [etag, `W/${etag}`, `"older", ${etag}`])
    expect(await ifNoneMatch(tags)).toMatchObject({ status: 304, text: "" });
  expect((await ifNoneMatch('"older"')).status).toBe(200);
});

test("the player is under 3 KB gzipped, and any site may load it", async () => {
  const { text, headers } = await call("GET", "/player.js");
  const gzipped = await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"))).bytes();
  expect(gzipped.length).toBeLessThan(3000);
  expect(headers.get("access-control-allow-origin")).toBe("*");
  expect(headers.get("cross-origin-resource-policy")).toBe("cross-origin");
});

test("the dashboard allows no inline code, no other host and no framing", async () => {
  const { headers } = await call("GET", "/dashboard");
  expect(headers.get("content-security-policy").split("; ")).toEqual([
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ]);
});
