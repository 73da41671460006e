// Checks which files may import which. Run as `node .ci/imports.js [folder]`.
import fs from "node:fs";
import path from "node:path";

const SHARED = ["platform", "http", "journal", "config"];

/** What each folder of src/ may import, beside itself. Features depend one way. */
const MAY_IMPORT = {
  platform: [],
  http: ["platform"],
  journal: ["platform"],
  config: ["platform", "http"],
  hits: SHARED,
  limits: [...SHARED, "hits"],
  gate: [...SHARED, "hits", "limits"],
  views: [...SHARED, "hits", "limits"],
  payouts: [...SHARED, "hits", "limits", "views"],
};

/** These may import any feature. "" stands for the files directly in src/. */
const ABOVE_FEATURES = ["", "durable-objects", "health", "pages", "client", "cli", "browser"];

/** The configuration is put together from each feature's settings, and remembers a counter's former stripes. */
const CONFIG_PARTS = /\/settings\.ts$|^src\/hits\/stripes\.ts$/;

/** The rules. They, and all that they import as values, must be pure. */
const RULES = [
  /^src\/core\.ts$/,
  /^src\/hits\/(counters\/|(counting|hourly-set|stripes|tally)\.ts$)/,
  /^src\/limits\/(algorithms\/|(slots|limit|decision|policy|headers|breaker|leases|refusal-cache|charging|receipts|key-state)\.ts$)/,
  /^src\/gate\/(paths|sites)\.ts$/,
  /^src\/views\/(burst\/|(hold-scope|intake|review|splits|home|shard)\.ts$)/,
  /^src\/payouts\/rules\//,
];

const IMPURITIES = {
  "Hono or a Cloudflare module": /from "(hono|cloudflare:)/,
  "a binding": /\b(Env|D1Database|R2Bucket|DurableObject\w*|SqlStorage)\b/,
  "a clock": /\b(Date\.now|performance\.now|new Date\(\)|setTimeout|setInterval)/,
  "a random source": /\b(Math\.random|getRandomValues|randomUUID)\b/,
};

const IMPORTS = /^(?:import|export)( type)?\s(?:[^";]*?\sfrom )?"(\.[^"]*)"|\bimport\("(\.[^"]*)"\)/gm;

function readModule(root, file) {
  const code = fs.readFileSync(path.join(root, file), "utf8").replace(/^\s*(\/\/|\/\*|\*).*/gm, "");
  const imports = [...code.matchAll(IMPORTS)].map(([, type, named, dynamic]) => ({
    target: path.posix.join(path.posix.dirname(file), named ?? dynamic),
    isValue: !type,
  }));
  return { code, imports };
}

const folderOf = (file) => /^(?:src\/)?([^/]+)\//.exec(file.replace(/^src\/(?=[^/]+$)/, ""))?.[1] ?? "";

function* importFaults(file, imports) {
  const from = folderOf(file);
  if (!(from in MAY_IMPORT || ABOVE_FEATURES.includes(from))) {
    yield `${file}: give the folder "${from}" its place in .ci/imports.js`;
    return;
  }
  for (const { target, isValue } of imports) {
    const to = folderOf(target);
    if (to === "durable-objects") {
      if (isValue && file !== "src/index.ts") yield `${file}: only src/index.ts may import ${target} as a value`;
    } else if (to !== from && MAY_IMPORT[from]?.includes(to) === false) {
      if (from !== "config" || !CONFIG_PARTS.test(target)) yield `${file}: ${from} may not import ${target}`;
    }
  }
}

function* purityFaults(modules) {
  const pure = new Set([...modules.keys()].filter((file) => RULES.some((rule) => rule.test(file))));
  // A Set's iterator also visits what is added on the way.
  for (const file of pure) {
    const { code = "", imports = [] } = modules.get(file) ?? {};
    for (const { target, isValue } of imports) if (isValue) pure.add(target);
    for (const [what, pattern] of Object.entries(IMPURITIES)) {
      if (pattern.test(code)) yield `${file}: is a rule, or is imported by one, and may not use ${what}`;
    }
  }
}

const root = process.argv[2] ?? ".";
const files = ["src", "durable-objects"]
  .flatMap((top) => fs.readdirSync(path.join(root, top), { recursive: true }).map((file) => `${top}/${file}`))
  .map((file) => file.replaceAll(path.sep, "/"))
  .filter((file) => file.endsWith(".ts") && !file.endsWith(".generated.ts"))
  .sort();
const modules = new Map(files.map((file) => [file, readModule(root, file)]));
const faults = [
  ...files.flatMap((file) => [...importFaults(file, modules.get(file).imports)]),
  ...purityFaults(modules),
];

console.log(faults.join("\n") || `The import rules hold in ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
