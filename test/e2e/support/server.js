// Runs the bundled Worker on workerd, on the real clock and with storage on disk.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { unstable_getMiniflareWorkerOptions, unstable_splitSqlQuery } from "wrangler";

Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false" });

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const SECRETS = {
  API_KEY: "e2e-api-key",
  ADMIN_KEY: "e2e-admin-key",
  READ_KEY: "e2e-read-key",
  TOKEN_SECRET: "e2e-token-secret",
  HASH_SECRET: "e2e-hash-secret",
};

/** Bundles as wrangler does, which would take seconds to start. The product's source is taken from `root`. */
async function bundle(main, root, outfile) {
  execFileSync(process.execPath, ["src/browser/build.js"], { cwd: root, stdio: "pipe" });
  const product = {
    name: "product",
    setup: (bundler) =>
      bundler.onResolve({ filter: /\/src\/index\.ts$/ }, () => ({ path: path.join(root, "src/index.ts") })),
  };
  await build({
    entryPoints: [path.resolve(ROOT, main)],
    outfile,
    bundle: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
    plugins: [product],
  });
}

async function migrate(database, folder) {
  for (const name of fs.readdirSync(folder).sort()) {
    const queries = unstable_splitSqlQuery(fs.readFileSync(path.join(folder, name), "utf8"));
    await database.batch(queries.map((sql) => database.prepare(sql)));
  }
}

/**
 * `main` replaces the entry file, `workers` are further Miniflare workers, and `options` go to Miniflare itself.
 * `root` is the checkout to run. `url` is workerd's own socket, with no proxy in front.
 */
export async function startServer({ main = "src/index.ts", workers = [], options = {}, root = ROOT } = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate-"));
  const script = path.join(folder, "worker.js");
  await bundle(main, root, script);
  const { workerOptions } = unstable_getMiniflareWorkerOptions(path.join(root, "wrangler.toml"));
  const tallygate = {
    ...workerOptions,
    name: "tallygate",
    modulesRoot: folder,
    modules: [{ type: "ESModule", path: script }],
    bindings: SECRETS,
    unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
  };

  const server = {
    stateFolder: path.join(folder, "v3"),
    /** Starts workerd on the stored state. Call it again after workerd has ended. */
    async boot() {
      server.miniflare = new Miniflare({
        host: "127.0.0.1",
        cf: false,
        defaultPersistRoot: server.stateFolder,
        unsafeTriggerHandlers: true,
        handleRuntimeStdio: (...streams) => streams.map((stream) => stream.resume()),
        workers: [tallygate, ...workers],
        ...options,
      });
      server.url = (await server.miniflare.unsafeGetDirectURL("tallygate")).origin;
    },
    async call(method, route, content, { key, headers } = {}) {
      const response = await fetch(server.url + route, {
        method,
        body: content === undefined || typeof content === "string" ? content : JSON.stringify(content),
        headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      });
      const text = await response.text();
      const isJson = /^application\/(problem\+)?json\b/.test(response.headers.get("content-type"));
      return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
    },
    api: (method, route, content) => server.call(method, route, content, { key: SECRETS.API_KEY }),
    admin: (method, route, content) => server.call(method, `/admin${route}`, content, { key: SECRETS.ADMIN_KEY }),
    async stop() {
      await server.miniflare.dispose();
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  await server.boot();
  await migrate(await server.miniflare.getD1Database("DB", "tallygate"), path.join(root, "src/platform/migrations"));
  return server;
}
