// The gate and a second Worker, on real sockets.
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT, startServer } from "./support/server.js";

const { WebSocket, WebSocketServer } = createRequire(import.meta.url)("ws");

let endDrip;
const ORIGIN_ROUTES = {
  async "/upload"(request, response) {
    const hash = createHash("sha256");
    for await (const chunk of request) hash.update(chunk);
    response.end(hash.digest("hex"));
  },
  "/abandoned": (request) => request.once("data", () => origin.emit("began", request)).on("error", () => {}),
  "/length": (request, response) => request.resume().on("end", () => response.end(request.headers["content-length"])),
  "/drip"(_, response) {
    response.write("first");
    endDrip = () => response.end("last");
  },
  "/moved": (_, response) => response.writeHead(302, { location: "/elsewhere", "set-cookie": ["a=1", "b=2"] }).end(),
  "/zipped": (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("squeezed")),
};
const origin = http.createServer((request, response) => ORIGIN_ROUTES[request.url](request, response));
new WebSocketServer({ server: origin }).on("connection", (socket) =>
  socket.on("message", (message) => socket.send(`echo ${message}`)),
);

let server;
beforeAll(async () => {
  await once(origin.listen(0, "127.0.0.1"), "listening");
  const originUrl = `http://127.0.0.1:${origin.address().port}`;
  const [bundle] = buildSync({
    entryPoints: [`${ROOT}test/e2e/support/caller-worker.js`],
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles;
  const caller = {
    name: "caller",
    modules: true,
    script: bundle.text,
    compatibilityDate: "2026-04-26",
    bindings: { ORIGIN: originUrl },
    serviceBindings: { TALLYGATE: { name: "tallygate", entrypoint: "TallygateService" } },
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
  };
  server = await startServer({ workers: [caller] });
  const closed = http.createServer();
  await once(closed.listen(0, "127.0.0.1"), "listening");
  const closedUrl = `http://127.0.0.1:${closed.address().port}`;
  closed.close();
  server.callerUrl = (await server.miniflare.unsafeGetDirectURL("caller")).origin;
  await server.admin("PUT", "/config", {
    policies: { default: { limits: [{ limit: 100, window: "1h" }], timeout: "30s" } },
    sites: [
      { host: "shop.example", origin: originUrl, rules: [{ name: "all", path: "/*" }] },
      { host: "down.example", origin: closedUrl, rules: [{ name: "all", path: "/*" }] },
    ],
  });
});
afterAll(async () => {
  await server.stop();
  origin.closeAllConnections();
  origin.close();
});

describe.each([
  ["the gate", () => server.url],
  ["the middleware", () => server.callerUrl],
])("through %s", (_, base) => {
  const headers = { host: "shop.example", "cf-connecting-ip": "203.0.113.1", "accept-encoding": "gzip" };

  async function visit(path, content = []) {
    const request = http.request(base() + path, { method: content.length > 0 ? "POST" : "GET", headers });
    Readable.from(content).pipe(request);
    const [response] = await once(request, "response");
    expect(response.headers["ratelimit-policy"]).toBe('"default";q=100;w=3600');
    return response;
  }

  test("a body far over the API's own limit arrives whole", async () => {
    const chunks = Array.from({ length: 32 }, (_, index) => Buffer.alloc(2 ** 20, index));
    expect(await text(await visit("/upload", chunks))).toBe(
      createHash("sha256").update(Buffer.concat(chunks)).digest("hex"),
    );
  });

  test("a body keeps its declared length", async () => {
    const [response] = await once(
      http.request(`${base()}/length`, { method: "POST", headers }).end("12345"),
      "response",
    );
    expect(await text(response)).toBe("5");
  });

  test("a reply streams before the origin has ended it", async () => {
    const chunks = (await visit("/drip"))[Symbol.asyncIterator]();
    expect(String((await chunks.next()).value)).toBe("first");
    endDrip();
    expect(String((await chunks.next()).value)).toBe("last");
  });

  test("a redirect and a compressed reply are intact", async () => {
    const moved = await visit("/moved");
    expect([moved.statusCode, moved.headers.location, moved.headers["set-cookie"]]).toEqual([
      302,
      "/elsewhere",
      ["a=1", "b=2"],
    ]);
    expect(String(gunzipSync(await buffer(await visit("/zipped"))))).toBe("squeezed");
  });

  test("a WebSocket echoes, and its upgrade carries the headers", async () => {
    const socket = new WebSocket(`${base().replace("http", "ws")}/socket`, { headers });
    const [[upgrade]] = await Promise.all([once(socket, "upgrade"), once(socket, "open")]);
    socket.send("hello");
    expect([String((await once(socket, "message"))[0]), upgrade.headers.ratelimit]).toEqual([
      "echo hello",
      expect.stringMatching(/^"default";r=\d+/),
    ]);
    socket.terminate();
  });
});

test.each([
  ["closes", "192.0.2.1", (socket) => socket.end()],
  ["resets", "192.0.2.2", (socket) => socket.resetAndDestroy()],
])("a client that %s its connection after the origin began the work gets no refund", async (_, address, hangUp) => {
  const headers = { host: "shop.example", "cf-connecting-ip": address, "content-length": 1000 };
  const request = http
    .request(`${server.url}/abandoned`, { method: "POST", agent: false, headers })
    .on("error", () => {});
  request.write("the start");
  const [received] = await once(origin, "began");
  hangUp(request.socket);
  await new Promise((resolve) => received.once("close", resolve));
  // A refund would be on its way now.
  await sleep(300);
  const caller = { site: "shop.example", rule: "all", identity: address };
  expect((await server.api("POST", "/limit/peek", caller)).json.remaining).toBe(99);
});

test("a request with a body is refunded when the origin cannot be reached", async () => {
  const headers = { host: "down.example", "cf-connecting-ip": "192.0.2.3" };
  const [response] = await once(http.request(server.url, { method: "POST", headers }).end("a body"), "response");
  expect(response.resume().statusCode).toBe(502);
  const caller = { site: "down.example", rule: "all", identity: "192.0.2.3" };
  expect((await server.api("POST", "/limit/peek", caller)).json.remaining).toBe(100);
});

describe("a service binding", () => {
  const rpc = async (method, ...values) =>
    (await fetch(`${server.callerUrl}/rpc/${method}`, { method: "POST", body: JSON.stringify(values) })).json();

  test("shares its limits with the HTTP API", async () => {
    expect(await rpc("limit", { key: "shared", cost: 60, id: "a" })).toMatchObject({ allowed: true, remaining: 40 });
    expect((await server.api("POST", "/limit", { key: "shared", cost: 60 })).status).toBe(429);
    expect(await rpc("settle", { key: "shared", id: "a", cost: 10 })).toEqual({ cost: 10, applied: true });
    expect((await server.api("POST", "/limit", { key: "shared", cost: 60 })).status).toBe(200);
    expect(await rpc("limit", { key: "shared", cost: 60 })).toMatchObject({ allowed: false, reason: "limited" });
    await rpc("reset", { key: "shared" });
    expect((await rpc("peek", { key: "shared" })).remaining).toBe(100);
  });

  test("counts hits and starts plays", async () => {
    expect(await rpc("hit", [{ key: "page", count: 2 }, { key: "page" }])).toEqual({ recorded: 3 });
    expect([(await rpc("hits", { key: "page" })).hits, (await rpc("totals", { key: "unseen" })).hits]).toEqual([3, 0]);
    const { token } = await rpc("play", "film", { viewer: "ana" });
    expect((await server.call("POST", "/videos/film/views", { token })).json.code).toBe("too_early");
  });

  test("throws on bad input, with the problem's code and detail", async () => {
    expect(await rpc("limit", { key: "k", policy: "gold" })).toEqual({
      code: "unknown_policy",
      message: expect.stringMatching(/no policy "gold"/),
    });
  });
});
