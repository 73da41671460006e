import { once } from "node:events";
import net from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { each, range } from "./support/lab.js";
import { SECRETS, startServer } from "./support/server.js";

let server;
beforeAll(async () => {
  server = await startServer();
  await server.admin("PUT", "/config", {
    policies: { default: { limits: [{ limit: 100_000, window: "366d" }], timeout: "10s" } },
  });
});
afterAll(() => server.stop());

/** Sends a whole request, and resets the connection without reading the reply. */
async function hangUp(content) {
  const socket = net.connect(new URL(server.url).port, "127.0.0.1");
  await once(socket, "connect");
  const head = `POST /limit HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${SECRETS.API_KEY}\r\nContent-Length: ${content.length}`;
  socket.write(`${head}\r\n\r\n${content}`, () => socket.resetAndDestroy());
  await once(socket, "close");
}

test("clients that hang up in the middle of a hot key's calls strand nobody, and leave the count exact", async () => {
  const replies = await each(
    range(3000),
    (index) => (index % 3 ? hangUp('{"key":"hot","cost":0}') : server.api("POST", "/limit", { key: "hot" })),
    48,
  );
  const decisions = replies.filter(Boolean).map(({ json }) => json);
  expect(new Set(decisions.map(({ reason }) => reason))).toEqual(new Set(["ok"]));
  expect(decisions.map(({ remaining }) => remaining).sort((a, b) => b - a)).toEqual(
    range(1000).map((index) => 99_999 - index),
  );
});
