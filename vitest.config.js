import { cloudflareTest, readD1Migrations } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false" });

const bindings = {
  API_KEY: "test-api-key",
  ADMIN_KEY: "test-admin-key",
  READ_KEY: "test-read-key",
  TOKEN_SECRET: "test-token-secret",
  HASH_SECRET: "test-hash-secret",
  MIGRATIONS: await readD1Migrations("src/platform/migrations"),
};

export default defineConfig({
  test: {
    // Several files mostly wait on the real clock, so two run at once even on two cores.
    maxWorkers: 2,
    projects: [
      {
        plugins: [cloudflareTest({ wrangler: { configPath: "./wrangler.toml" }, miniflare: { bindings } })],
        test: {
          name: "workerd",
          include: ["test/**/*.test.js"],
          exclude: ["test/e2e/**"],
          setupFiles: ["test/support/setup.js"],
          testTimeout: 120_000,
        },
      },
      {
        test: { name: "e2e", include: ["test/e2e/**/*.test.js"], testTimeout: 180_000, hookTimeout: 180_000 },
      },
    ],
  },
});
