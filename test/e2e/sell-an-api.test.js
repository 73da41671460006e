// Runs the guide's commands in order. A JSON block after a command is part of the reply that it must get.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { avoidMidnight } from "./support/midnight.js";
import { ROOT, SECRETS, startServer } from "./support/server.js";

let server;

avoidMidnight();
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

async function run(command) {
  const env = { PATH: process.env.PATH, TALLYGATE: server.url, ...SECRETS };
  return JSON.parse((await promisify(execFile)("sh", ["-c", command], { env })).stdout);
}

test("each command of the guide gets the reply that the guide shows", async () => {
  const guide = fs.readFileSync(`${ROOT}/docs/sell-an-api.md`, "utf8");
  const steps = [...guide.matchAll(/```sh\n([^`]+)```(?:\s+```json\n([^`]+)```)?/g)];
  expect(steps).toHaveLength(7);
  for (const [, command, shown = "{}"] of steps) {
    const reply = JSON.parse(shown);
    if (command.includes("/admin/usage"))
      await expect.poll(() => run(command), { timeout: 130_000, interval: 1000 }).toMatchObject(reply);
    else expect(await run(command), command).toMatchObject(reply);
  }
});
