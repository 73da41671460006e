import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { api, body, call, newIsolate } from "../support/api.js";

test.each([
  ["API_KEY", [200, 401, 401]],
  ["ADMIN_KEY", [200, 200, 200]],
  ["READ_KEY", [401, 200, 401]],
  ["TOKEN_SECRET", [401, 401, 401]],
])("%s opens only its own routes", async (name, statuses) => {
  const calls = [
    ["POST", "/hits", { key: "k" }],
    ["GET", "/admin/config"],
    ["PATCH", "/admin/config", {}],
  ];
  const replies = await Promise.all(
    calls.map(([method, path, content]) => call(method, path, content, { key: env[name] })),
  );
  expect(replies.map(({ status }) => status)).toEqual(statuses);
});

test("every key of a rotating list opens, and no part of one does", async () => {
  const isolate = newIsolate({ API_KEY: "new-key, old-key," });
  const status = async (authorization) =>
    (await isolate.call("GET", "/hits?key=k", undefined, { headers: { authorization } })).status;
  expect(await Promise.all(["Bearer new-key", "bearer  old-key"].map(status))).toEqual([200, 200]);
  expect(
    await Promise.all(["Bearer new", "Bearer new-key2", "Bearer ", "new-key", "Bearer new-key, old-key,"].map(status)),
  ).toEqual(Array(5).fill(401));
});

test.each([
  ["API_KEY", "/hits", { key: "k" }],
  ["TOKEN_SECRET", "/videos/v/plays", { viewer: "ana" }],
  ["HASH_SECRET", "/videos/v/plays", { viewer: "ana" }],
])("an unset %s is a 503 that names it", async (name, path, content) => {
  expect(body(await newIsolate({ [name]: "" }).api("POST", path, content), 503).detail).toContain(name);
});

test("a body is read as JSON whatever its type, with a byte-order mark and Windows line ends", async () => {
  const reply = await api("POST", "/hits", '\uFEFF{\r\n"key": "k"\r\n}\r\n', {
    headers: { "content-type": "text/plain" },
  });
  expect(body(reply)).toEqual({ recorded: 1 });
});

test("a body over 1 MiB is refused, whether or not it declares its length", async () => {
  const content = '{"key":"k"}'.padEnd(2 ** 20 + 1);
  for (const headers of [{}, { "content-length": String(content.length) }]) {
    expect(body(await api("POST", "/hits", content, { headers }), 413).code).toBe("body_too_large");
  }
  body(await api("POST", "/hits", content.slice(0, -1)));
});

test.each([
  ["{", 400, /not valid JSON/],
  [undefined, 422, /^body: must be a hit/],
  [{}, 422, /^key: is required/],
  [{ key: "é".repeat(129) }, 422, /^key: must be Unicode text of 1 to 256 bytes/],
  ['{"key":"\\ud800"}', 422, /^key: must be Unicode text/],
  [[{ key: "k" }, { key: "k", cuont: 1 }], 422, /^1.cuont: is not a known field/],
  [{ key: "k", count: "2" }, 422, /^count: must be a whole number from 1/],
])("the body %j is a problem that names the cause", async (content, status, detail) => {
  const reply = await api("POST", "/hits", content);
  expect(body(reply, status)).toMatchObject({ status, detail: expect.stringMatching(detail) });
  expect(reply.headers.get("content-type")).toBe("application/problem+json");
});

test.each(["key=k&window=301", "key=k&window=1.5", "key=k&series=maybe", "key=k&key=j", "key=k&windw=5", ""])(
  "the query %j is refused",
  async (query) => {
    expect(body(await api("GET", `/hits?${query}`), 422).code).toBe("invalid_input");
  },
);

test("a field put in the query of a call that takes a body is refused, and changes nothing", async () => {
  const { errors } = body(await api("POST", "/limit?cost=50", { key: "misplaced" }), 422);
  expect(errors).toEqual([{ field: "cost", message: expect.stringContaining("is in the query") }]);
  expect(body(await api("POST", "/limit/peek?", { key: "misplaced" })).remaining).toBe(100);
});

test("an unknown path is 404, and a wrong method is 405 with the right ones", async () => {
  expect(body(await call("GET", "/nowhere"), 404).code).toBe("not_found");
  const reply = await call("DELETE", "/hits");
  expect([reply.status, reply.headers.get("allow")]).toEqual([405, "POST, GET"]);
});
