import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, scratchProject } from "../package/project.js";

function check(files) {
  const project = scratchProject({ "durable-objects/key.ts": "", ...files });
  onTestFinished(project.remove);
  return project.launch(process.execPath, [`${ROOT}/.ci/imports.js`]).ended;
}

test("imports that follow the rules pass", async () => {
  const { status, output } = await check({
    "src/index.ts": 'export { KeyObject } from "../durable-objects/key.ts";',
    "src/platform/runtime/env.ts": 'import type { KeyObject } from "../../durable-objects/key.ts";',
    "src/config/schema.ts": 'import { a } from "../payouts/settings.ts";',
    "src/health/routes.ts": 'import { a } from "../payouts/store.ts";',
    "src/core/slots.ts": '// No Date.now() here.\nimport type { A } from "../hits/hits.ts";',
    "src/hits/hits.ts": "Date.now();",
  });
  expect([status, output]).toEqual([0, "The import rules hold in 7 files.\n"]);
});

test.each([
  ["src/app.ts", 'import { KeyObject } from "../durable-objects/key.ts";', "only src/index.ts may import"],
  ["src/core/counters/a.ts", 'import { Hono } from "hono";', "may not use Hono"],
  ["src/views/burst/a.ts", "function a(db: D1Database) {}", "may not use a binding"],
  ["src/core/algorithms/a.ts", "Math.random();", "may not use a random source"],
  ["src/platform/time.ts", "Date.now();", "may not use a clock"],
])("%s is caught with %j", async (file, code, fault) => {
  const { status, output } = await check({ "src/core/slots.ts": 'import "../platform/time.ts";', [file]: code });
  expect(status).toBe(1);
  expect(output).toMatch(new RegExp(`^${file}: .*${fault}.*\n$`));
});

test("Biome keeps imports going one way", async () => {
  const wrongWay = {
    "src/hits/a.ts": 'import {\n  a,\n} from "../views/a.ts";',
    "src/views/a/b.ts": 'import type { A } from "../../payouts/a.ts";',
    "src/gate/a.ts": 'export * from "../payouts/a.ts";',
    "src/limits/a.ts": 'await import("../gate/a.ts");',
    "src/config/a.ts": 'import "../views/worker/reads.ts";',
  };
  const { vcs: _, ...settings } = JSON.parse(fs.readFileSync(`${ROOT}/biome.json`, "utf8"));
  const rightWay = { "src/payouts/a.ts": 'export * from "../views/a.ts";' };
  const project = scratchProject({ "biome.json": JSON.stringify(settings), ...wrongWay, ...rightWay });
  onTestFinished(project.remove);
  const { output } = await project.launch(`${ROOT}/node_modules/.bin/biome`, ["lint", "src"]).ended;
  const refused = Array.from(output.matchAll(/(src\/[\w/]+\.ts):\d+:\d+\S* lint\/style\/noRestrictedImports/g));
  expect(refused.map(([, file]) => file).sort()).toEqual(Object.keys(wrongWay).sort());
});
