import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { cloudflareTest, readD1Migrations } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";
import { BUNDLE_RULE, locateInSource, prebundle } from "./test/support/prebundle.js";

Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false" });

const bindings = {
  API_KEY: "test-api-key",
  ADMIN_KEY: "test-admin-key",
  READ_KEY: "test-read-key",
  TOKEN_SECRET: "test-token-secret",
  HASH_SECRET: "test-hash-secret",
  MIGRATIONS: await readD1Migrations("src/platform/migrations"),
};

/** Tests that run inside workerd, beside the Worker and its objects. */
const inWorkerd = (test, { configPath = "./wrangler.toml", ...more } = {}) => ({
  plugins: [
    prebundle(),
    cloudflareTest({
      main: "./src/index.ts",
      wrangler: { configPath },
      miniflare: { bindings: { ...bindings, ...more }, modulesRules: [BUNDLE_RULE] },
    }),
  ],
  test: {
    isolate: false,
    setupFiles: ["test/support/setup.js"],
    onStackTrace: locateInSource,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...test,
  },
});

/** Runs today's code on a release's wrangler.toml, secrets and storage. */
function upgradeFrom(release) {
  const FIXTURE = gunzipSync(fs.readFileSync(`test/upgrade/${release}.json.gz`)).toString();
  return inWorkerd(
    { name: `upgrade-${release}`, include: ["test/upgrade/*.test.js"] },
    { configPath: `test/upgrade/${release}.wrangler.toml`, FIXTURE, ...JSON.parse(FIXTURE).secrets },
  );
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      inWorkerd({
        name: "quick",
        include: ["test/**/*.test.js"],
        exclude: ["test/{e2e,upgrade}/**", "**/*.slow.test.js"],
      }),
      upgradeFrom("0e51f47"),
      inWorkerd({ name: "slow", include: ["test/**/*.slow.test.js"], exclude: ["test/e2e/**"] }),
      { test: { name: "e2e", include: ["test/e2e/**/*.test.js"], testTimeout: 180_000, hookTimeout: 180_000 } },
    ],
  },
});
