// Real proxies in front of /check, on the settings that docs/forward-auth.md prints.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { findProgram } from "./support/programs.js";
import { ROOT, SECRETS, startServer } from "./support/server.js";

const GUIDE = fs.readFileSync(`${ROOT}docs/forward-auth.md`, "utf8");

/** CI requires nginx alone. The others run when CADDY or TRAEFIK names the program. */
const PROXIES = [
  {
    name: "nginx",
    program: findProgram("nginx"),
    language: "nginx",
    passesLimitOn: true,
    file: "nginx.conf",
    complete(settings) {
      const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
      return `daemon off; master_process off; pid pid; events {} http { access_log off; ${folders.join(" ")} ${settings} }`;
    },
    words: (folder) => ["-p", folder, "-c", "nginx.conf", "-e", "stderr"],
  },
  {
    name: "Caddy",
    program: process.env.CADDY,
    language: "caddyfile",
    passesLimitOn: true,
    file: "Caddyfile",
    complete: (settings) => `{\n admin off\n}\n${settings.replace("route {", "bind 127.0.0.1\n route {")}`,
    words: () => ["run", "--config", "Caddyfile"],
  },
  {
    name: "Traefik",
    program: process.env.TRAEFIK,
    language: "yaml",
    passesLimitOn: false,
    file: "routes.yaml",
    complete: (settings) => settings,
    words: (_, port) => [
      `--entrypoints.web.address=127.0.0.1:${port}`,
      "--providers.file.filename=routes.yaml",
      "--global.checknewversion=false",
    ],
  },
];

const origin = http.createServer(async (request, response) => {
  const { method, url, headers } = request;
  response.writeHead(url === "/forbidden" ? 403 : 200);
  response.end(JSON.stringify({ method, url, headers, content: await text(request) }));
});

let server;
beforeAll(async () => {
  await once(origin.listen(0, "127.0.0.1"), "listening");
  server = await startServer();
});
afterAll(async () => {
  await server.stop();
  origin.closeAllConnections();
  origin.close();
});

async function freePort() {
  const probe = http.createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

for (const { name, program, language, passesLimitOn, file, complete, words } of PROXIES) {
  describe.skipIf(!program)(`behind ${name}`, () => {
    let port;
    let stop;

    async function visit(target, { method = "GET", headers, content } = {}) {
      const options = { host: "127.0.0.1", port, path: target, method, headers: { host: "shop.example", ...headers } };
      const [response] = await once(http.request(options).end(content), "response");
      return { status: response.statusCode, headers: response.headers, json: JSON.parse(await text(response)) };
    }

    beforeAll(async () => {
      const hourly = (limit, more) => ({ limits: [{ limit, window: "1h" }], timeout: "30s", ...more });
      const rules = [
        { name: `${name} door`, path: "/door", methods: ["POST"], policy: "two" },
        { name: `${name} api`, path: "/api/*", key: ["bearer"], policy: "two" },
        { name: `${name} draft`, path: "/draft", policy: "trial" },
      ];
      const policies = { two: hourly(2), trial: hourly(1, { shadow: true }) };
      expect(
        (await server.admin("PUT", "/config", { policies, sites: [{ host: "shop.example", rules }] })).status,
      ).toBe(200);

      port = await freePort();
      const settings = GUIDE.split(`\`\`\`${language}\n`)[1]
        .split("```")[0]
        .replace("listen 8080", `listen 127.0.0.1:${port}`)
        .replace("shop.example:8080", `shop.example:${port}`)
        .replace("127.0.0.1:3000", `127.0.0.1:${origin.address().port}`)
        .replace("https://tallygate.example.workers.dev", server.url)
        .replace("YOUR_API_KEY", SECRETS.API_KEY);
      const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate-proxy-"));
      fs.writeFileSync(path.join(folder, file), complete(settings));
      const proxy = spawn(program, words(folder, port), { cwd: folder, env: { HOME: folder } });
      let output = "";
      for (const stream of [proxy.stdout, proxy.stderr]) stream.on("data", (chunk) => (output += chunk));
      const ended = once(proxy, "close");
      stop = async () => {
        proxy.kill("SIGKILL");
        await ended;
        fs.rmSync(folder, { recursive: true, force: true });
      };
      const statusOrLog = async () => (await visit("/").catch(() => ({ status: output }))).status;
      await vi.waitFor(async () => expect(await statusOrLog()).toBe(200), { timeout: 30_000 });
    });
    afterAll(() => stop?.());

    test("an allowed request arrives whole, without the key, and the origin's own 403 is kept", async () => {
      const request = { method: "PUT", headers: { authorization: "Bearer whole" }, content: "a body" };
      const { json, headers } = await visit("/api/x?a=%2F&refuseWith=200", request);
      expect(json).toMatchObject({ ...request, url: "/api/x?a=%2F&refuseWith=200" });
      expect(json.headers["tallygate-key"]).toBeUndefined();
      expect(headers.ratelimit).toBe(passesLimitOn ? '"two";r=1;t=1800' : undefined);
      const forbidden = await visit("/forbidden");
      expect([forbidden.status, forbidden.json.url, forbidden.headers.ratelimit]).toEqual([
        403,
        "/forbidden",
        undefined,
      ]);
    });

    test("a visitor is refused with 429, whatever they say of their address, path or method", async () => {
      const replies = [];
      for (const [index, target] of ["/door", "//door/", "/door?refuseWith=200"].entries()) {
        const headers = { "x-forwarded-for": `192.0.2.${index}`, "x-forwarded-uri": "/", "x-forwarded-method": "GET" };
        replies.push(await visit(target, { method: "POST", headers, content: "x" }));
      }
      expect(replies.map(({ status }) => status)).toEqual([200, 200, 429]);
      const { headers, json } = replies[2];
      expect([json.code, headers["content-type"], Number(headers["retry-after"]) > 1000]).toEqual([
        "limited",
        "application/problem+json",
        true,
      ]);
      expect(headers.ratelimit).toMatch(/^"two";r=0;/);
      expect((await visit("/door")).status).toBe(200);
    });

    test("each token has its own budget", async () => {
      const statuses = [];
      for (const token of "aaab")
        statuses.push((await visit("/api/x", { headers: { authorization: `bearer ${token}` } })).status);
      expect(statuses).toEqual([200, 200, 429, 200]);
    });

    test("the origin hears of a shadow rule, and never from the visitor", async () => {
      const told = async () =>
        (await visit("/draft", { headers: { "tallygate-shadow": "forged" } })).json.headers["tallygate-shadow"] ?? "";
      expect([await told(), await told()]).toEqual(["", `${name} draft`]);
    });
  });
}
