// Scratch projects, and the command line run in them as a user would run it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = path.join(ROOT, "dist/src/cli/main.js");

const QUIET = { WRANGLER_SEND_METRICS: "false", CLOUDFLARE_CF_FETCH_ENABLED: "false", NO_COLOR: "1" };

/** An empty folder with these files. `remove` also stops what was launched in it. */
export function scratchProject(files = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate project-"));
  const launched = [];
  const project = {
    folder,
    pathOf: (file) => path.join(folder, file),
    read: (file) => fs.readFileSync(project.pathOf(file), "utf8"),
    write(file, content) {
      fs.mkdirSync(path.dirname(project.pathOf(file)), { recursive: true });
      fs.writeFileSync(project.pathOf(file), typeof content === "string" ? content : JSON.stringify(content));
    },
    link(name, target) {
      fs.mkdirSync(project.pathOf("node_modules"), { recursive: true });
      fs.symlinkSync(target, project.pathOf(`node_modules/${name}`), "junction");
    },
    /** Starts a program with no terminal. `ended` resolves once it, and all that share its output, have ended. */
    launch(program, words, env) {
      const options = { cwd: folder, stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...QUIET, ...env } };
      const child = spawn(program, words, options);
      let output = "";
      const listeners = [];
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text) => {
          output += text;
          for (const listener of listeners) listener();
        });
      }
      const ended = once(child, "close").then(([status]) => ({ status, output }));
      const running = {
        ended,
        printed: (pattern) =>
          new Promise((resolve, reject) => {
            const look = () => pattern.test(output) && resolve(pattern.exec(output));
            listeners.push(look);
            look();
            ended.then(() => reject(new Error(`It ended without printing ${pattern}:\n${output}`)), reject);
          }),
        stop(signal) {
          child.kill(signal);
          return ended;
        },
      };
      launched.push(running);
      return running;
    },
    tallygate: (words, env) => project.launch(process.execPath, [CLI, ...words], env).ended,
    async remove() {
      await Promise.allSettled(launched.map((running) => running.stop()));
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  for (const [file, content] of Object.entries(files)) project.write(file, content);
  return project;
}

/** A project made by `init`, which borrows this checkout's packages instead of installing any. */
export async function linkedProject(files) {
  const project = scratchProject(files);
  project.link("tallygate", ROOT);
  await project.tallygate(["init"]);
  return project;
}

/** The address and the call that `start` prints once the Worker answers. */
export async function greetingOf(running) {
  const [, url, port, call] = await running.printed(/running at (\S+:(\d+))\.[\s\S]*?(curl .*)[\s\S]*?Dashboard/);
  return { url, port, call };
}

/**
 * Gives the running Worker the policies `default` and `hourly`, which wait 30 seconds for a key's object.
 * On a busy machine a cold object can outlast the usual second, and the call would then fail open.
 */
export async function setPatientPolicies(project, url) {
  const patient = (limit, window) => ({ limits: [{ limit, window }], timeout: "30s" });
  const response = await fetch(`${url}/admin/config`, {
    method: "PATCH",
    headers: { authorization: `Bearer ${(await project.tallygate(["key", "--admin"])).output.trim()}` },
    body: JSON.stringify({ policies: { default: patient(100, "1m"), hourly: patient(1, "1h") } }),
  });
  assert.equal(response.status, 200, await response.text());
}
