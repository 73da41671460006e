// A Vite plugin that hands the product to workerd as one bundle. Vite would transform and send its hundreds of modules
// one by one, which takes longer than most test files do.
import fs from "node:fs";
import { SourceMap } from "node:module";
import path from "node:path";
import { build } from "esbuild";

const PRODUCT = /^(src\/(?!cli\/|browser\/)|durable-objects\/).*(?<!\.d)\.ts$/;
const FOLDER = "node_modules/.cache/tallygate";
const OPTIONS = { bundle: true, format: "esm", target: "es2024", write: false, logLevel: "silent" };

/** Has workerd load the bundle itself, with no transform by Vite. */
export const BUNDLE_RULE = { type: "ESModule", include: ["**/*.prebundled.mjs"] };

let sourceMap;

/** Makes a stack frame in the bundle name its place in the source. */
export function locateInSource(_error, frame) {
  if (!frame.file.includes(".prebundled.mjs")) return;
  const { originalSource, originalLine, originalColumn } = sourceMap.findEntry(frame.line - 1, frame.column - 1);
  if (originalSource === undefined) return;
  Object.assign(frame, {
    file: path.resolve(FOLDER, originalSource),
    line: originalLine + 1,
    column: originalColumn + 1,
  });
}

const relative = (file) => path.relative(".", file).replaceAll(path.sep, "/");

/** Writes a module that maps each of the product's files to a function that loads it, and returns its path. */
async function writeBundle() {
  const loaders = ["src", "durable-objects"]
    .flatMap((top) => fs.readdirSync(top, { recursive: true }).map((file) => relative(path.join(top, file))))
    .filter((file) => PRODUCT.test(file))
    .map((file) => `"${file}": () => import("./${file}")`);
  const { outputFiles } = await build({
    ...OPTIONS,
    stdin: { contents: `export default { ${loaders} };`, resolveDir: "." },
    outdir: FOLDER,
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    sourcemap: "external",
    sourcesContent: false,
  });
  const [map, code] = outputFiles;
  sourceMap = new SourceMap(JSON.parse(map.text));
  const file = `${FOLDER}/${process.pid}.prebundled.mjs`;
  fs.mkdirSync(FOLDER, { recursive: true });
  fs.writeFileSync(file, code.text);
  process.once("exit", () => fs.rmSync(file, { force: true }));
  return file;
}

async function exportsOf(file) {
  const { metafile } = await build({ ...OPTIONS, entryPoints: [file], packages: "external", metafile: true });
  return Object.values(metafile.outputs)[0].exports;
}

export function prebundle() {
  let watching;
  let bundle;
  return {
    name: "prebundle",
    enforce: "pre",
    configureVitest({ vitest }) {
      // To rerun the right tests after an edit, Vite has to see each module.
      watching = vitest.config.watch;
    },
    /** Replaces a file of the product with one that exports the same names from the bundle. */
    async load(id) {
      const file = relative(id);
      if (watching || !PRODUCT.test(file)) return;
      bundle ??= writeBundle();
      const names = await exportsOf(file);
      return `import loaders from "/${await bundle}";
        const loaded = await loaders["${file}"]();
        ${names.map((name, index) => `const _${index} = loaded.${name}; export { _${index} as ${name} };`).join("\n")}`;
    },
  };
}
