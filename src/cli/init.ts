// Makes the current folder a Worker project, from this package's own settings and migrations.
import fs from "node:fs";
import path from "node:path";
import { type Manifest, mergeManifest } from "./manifest.ts";
import {
  CONFIG_FILES,
  DEFAULT_MIGRATIONS,
  migrationsFolder,
  PACKAGE_MIGRATIONS,
  PACKAGE_ROOT,
  readJsonObject,
  readMigration,
  readText,
} from "./project.ts";

const ENTRY_FILE = "src/tallygate.ts";
const ENTRY = 'export * from "tallygate/worker";\nexport { default } from "tallygate/worker";\n';
const IGNORED = ["node_modules/", ".wrangler/", ".dev.vars*", ".secrets.*"];
const SHARED_NAMES =
  "Every new wrangler.toml has the same names for its Worker, database, bucket and Workflow.\n" +
  "If your Cloudflare account already runs a Tallygate, change all four, or a deploy will replace it and share its data.";

const packaged = (...parts: string[]): string => path.join(PACKAGE_ROOT, ...parts);
const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

/** The package's wrangler.toml, with this project's paths. It needs no build step, as the package comes built. */
function wranglerToml(): string {
  return readText(packaged("wrangler.toml"))
    .replace(/^\[build\]\r?\n(?:.+\r?\n)*\s*/m, "")
    .replace(/^main = .*/m, `main = "${ENTRY_FILE}"`)
    .replace(/^migrations_dir = .*/m, `migrations_dir = "${DEFAULT_MIGRATIONS}"`);
}

function create(file: string, content: string): void {
  if (fs.lstatSync(file, { throwIfNoEntry: false })) {
    console.log(`kept     ${file}`);
    return;
  }
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content, { flag: "wx" });
  console.log(`created  ${file}`);
}

/** Returns what the user may have to do by hand: rename a new configuration, or add what their own lacks. */
function createConfig(): string[] {
  const toml = wranglerToml();
  const file = CONFIG_FILES.find((name) => fs.existsSync(name));
  create(file ?? "wrangler.toml", toml);
  if (!file) return [SHARED_NAMES];
  const present = readText(file);
  const needed = toml.match(/(?<=\b(?:class_name|binding) = ")\w+/g) ?? [];
  const missing = needed.filter((name) => !new RegExp(`["']${name}["']`).test(present));
  if (missing.length === 0) return [];
  return [`${file} lacks ${missing.join(", ")}. Add what it needs from these settings:\n\n${toml}`];
}

function extendGitignore(): void {
  const present = fs.existsSync(".gitignore") ? readText(".gitignore") : "";
  const lines = present.split("\n").map((line) => line.trim().replace(/\/$/, ""));
  const missing = IGNORED.filter((pattern) => !lines.includes(pattern.replace(/\/$/, "")));
  if (missing.length === 0) return;
  const opening = present === "" || present.endsWith("\n") ? [] : [""];
  fs.appendFileSync(".gitignore", [...opening, ...missing, ""].join(lineEndOf(present)));
  console.log("added to .gitignore");
}

function writeManifest(manifest: Manifest): void {
  const present = fs.existsSync("package.json") ? readText("package.json") : "";
  const indent = /^[ \t]+/m.exec(present)?.[0] ?? "  ";
  fs.writeFileSync("package.json", `${JSON.stringify(manifest, null, indent)}\n`.replaceAll("\n", lineEndOf(present)));
  console.log("added to package.json");
}

export function init(): void {
  // Read first, so that a broken package.json stops this before anything is written.
  const present = fs.existsSync("package.json") ? readJsonObject<Manifest>("package.json") : { private: true };
  const { manifest, notes } = mergeManifest(present, readJsonObject(packaged("package.json")));
  const migrations = migrationsFolder();

  notes.push(...createConfig());
  create(ENTRY_FILE, ENTRY);
  for (const file of fs.readdirSync(packaged(PACKAGE_MIGRATIONS))) {
    create(path.join(migrations, file), readMigration(packaged(PACKAGE_MIGRATIONS, file)));
  }
  extendGitignore();
  if (JSON.stringify(manifest) !== JSON.stringify(present)) writeManifest(manifest);

  for (const note of notes) console.log(`\n${note}`);
  console.log(
    `\nNext: npm install && ${manifest.scripts?.start === "tallygate start" ? "npm" : "npx tallygate"} start`,
  );
}
