// Builds the product for Node, and hands it the simulated runtime in place of workerd's globals.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import { build } from "esbuild";
import "./runtime/built-ins.js";
import { globalsFor, modulesFor } from "./runtime/globals.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A patch that no longer fits fails the build, so a planted fault cannot quietly turn into none. */
function planting({ file, find, replace }) {
  const source = fs.readFileSync(path.join(ROOT, file), "utf8");
  if (source.split(find).length !== 2) throw new Error(`${file} must hold this exactly once: ${find}`);
  const patched = { contents: source.replace(find, () => replace), loader: "ts" };
  return {
    name: "planted-fault",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, (loaded) => (loaded.path === path.join(ROOT, file) ? patched : undefined)),
  };
}

/** The entry point's exports, and a `stage` whose `world` they run in. `patch` is a planted fault. */
export async function loadProduct(patch) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/index.ts"],
    bundle: true,
    write: false,
    format: "cjs",
    target: "node20",
    conditions: ["workerd", "worker"],
    external: ["cloudflare:*"],
    loader: { ".txt": "text", ".html": "text", ".css": "text" },
    define: { "Date.now": "simulatedNow", "Math.random": "simulatedRandom" },
    plugins: patch ? [planting(patch)] : [],
  });
  const stage = { world: undefined };
  const modules = modulesFor(stage);
  const scope = { ...globalsFor(stage), module: {}, require: (name) => modules[name] };
  vm.compileFunction(outputFiles[0].text, Object.keys(scope), { filename: "product.js" })(...Object.values(scope));
  return { exports: { ...scope.module.exports }, stage };
}
