// The second peer: Node, Hono and rate-limiter-flexible, on a Redis that syncs every write to disk before it replies.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

async function end(child) {
  if (child.kill()) await once(child, "exit");
}

export async function startRedisPeer() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate-redis-"));
  const socket = path.join(dir, "socket");
  const settings = { port: 0, unixsocket: socket, dir, save: "", appendonly: "yes", appendfsync: "always" };
  const words = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]);
  const redis = spawn("redis-server", words, { stdio: "ignore" });
  await once(redis, "spawn").catch(() => {
    throw new Error("The benchmark needs redis-server on the PATH, as from `apt-get install redis-server`.");
  });
  const server = fork(new URL("redis-app.js", import.meta.url), [socket]);
  const [port] = await once(server, "message");
  return {
    url: `http://127.0.0.1:${port}`,
    async stop() {
      await end(server);
      await end(redis);
      fs.rmSync(dir, { recursive: true });
    },
  };
}
