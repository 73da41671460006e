#!/usr/bin/env node
import path from "node:path";
import { parseArgs } from "node:util";
import { demo } from "./demo/story.ts";
import { deploy } from "./deploy.ts";
import { Failure } from "./failure.ts";
import { init } from "./init.ts";
import { PACKAGE_ROOT, readJsonObject } from "./project.ts";
import { localSecret } from "./secrets.ts";
import { start } from "./start.ts";

const USAGE = `Usage: tallygate <command>

  init                 Make this folder a Worker project. Overwrites nothing
  start [--port 8787]  Run it locally, with no Cloudflare account
  demo [--port 8787]   Play a short story against the local Worker
  key [--admin]        Print the local API_KEY, or ADMIN_KEY
  deploy [--dry-run]   Create what is missing on Cloudflare, migrate and deploy`;

const OPTIONS = {
  port: { type: "string" },
  admin: { type: "boolean" },
  "dry-run": { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;

function readArguments() {
  try {
    return parseArgs({ options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new Failure(`${(error as Error).message.split(". ")[0]}.\n\n${USAGE}`);
  }
}

type Flags = ReturnType<typeof readArguments>["values"];

function portOf({ port = "8787" }: Flags): number {
  if (/^\d+$/.test(port) && Number(port) < 2 ** 16) return Number(port);
  throw new Failure(`--port must be a whole number up to 65535, not "${port}".`);
}

const COMMANDS = new Map<string, { flag?: keyof Flags; run(flags: Flags): void | Promise<void> }>([
  ["init", { run: init }],
  ["start", { flag: "port", run: (flags) => start(portOf(flags)) }],
  ["demo", { flag: "port", run: (flags) => demo(portOf(flags)) }],
  ["key", { flag: "admin", run: (flags) => console.log(localSecret(flags.admin ? "ADMIN_KEY" : "API_KEY")) }],
  ["deploy", { flag: "dry-run", run: (flags) => deploy(flags["dry-run"] ?? isNpmDryRun()) }],
]);

/** In `npm run deploy --dry-run`, npm keeps the flag for itself. The user still meant it. */
const isNpmDryRun = (): boolean => process.env.npm_config_dry_run === "true";

async function main(): Promise<void> {
  const { values, positionals } = readArguments();
  const [name, extra] = positionals;
  if (values.version) {
    return console.log(readJsonObject<{ version: string }>(path.join(PACKAGE_ROOT, "package.json")).version);
  }
  if (values.help || name === undefined || name === "help") return console.log(USAGE);
  const command = COMMANDS.get(name);
  if (!command) throw new Failure(`There is no command "${name}".\n\n${USAGE}`);
  const stray = Object.keys(values).find((flag) => flag !== command.flag);
  if (stray) throw new Failure(`${name} does not take --${stray}.\n\n${USAGE}`);
  if (extra) throw new Failure(`${name} does not take "${extra}". With npm run, put -- before any flag.\n\n${USAGE}`);
  await command.run(values);
}

await main().catch((error: unknown) => {
  const isSystemError = error instanceof Error && "syscall" in error;
  console.error(error instanceof Failure || isSystemError ? error.message : error);
  process.exitCode = 1;
});
