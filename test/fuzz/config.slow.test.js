import fc from "fast-check";
import { expect, test } from "vitest";
import { configDocument } from "../../src/config/schema.ts";
import { admin, api, call } from "../support/api.js";
import { hostileValue, nearly, plausible, toJson } from "./inputs.js";

const whole = plausible(configDocument);
/** A whole document is seldom valid by chance, and one part of it often is. */
const onePart = fc
  .tuple(whole, fc.constantFrom(...Object.keys(configDocument.shape)))
  .map(([document, part]) => ({ [part]: document[part] }));
const documents = nearly(fc.oneof(whole, { weight: 4, arbitrary: onePart })).map(toJson);

test("the parser never throws, and reads what it stored as the same document", () => {
  let accepted = 0;
  const property = fc.property(
    fc.oneof({ weight: 9, arbitrary: documents }, hostileValue.map(toJson)),
    (text = "null") => {
      const { success, data } = configDocument.safeParse(JSON.parse(text));
      if (!success) return;
      accepted++;
      expect(configDocument.parse(JSON.parse(JSON.stringify(data)))).toEqual(data);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000, endOnFailure: true });
  expect(accepted).toBeGreaterThan(300);
});

test("a refused document changes nothing, and the service runs on any that is accepted", async () => {
  let stored = (await admin("GET", "/config")).text;
  const property = fc.asyncProperty(fc.constantFrom("PUT", "PATCH"), documents, async (method, text) => {
    const reply = await admin(method, "/config", text);
    expect([200, 422], reply.text).toContain(reply.status);
    if (reply.status === 200) stored = reply.text;
    expect((await admin("GET", "/config")).json).toEqual(JSON.parse(stored));
    if (reply.status !== 200) return;

    const replies = await Promise.all([
      ...Object.keys(reply.json.policies).map((policy) => api("POST", "/limit", { key: "a", policy })),
      api("POST", "/hits", { key: "c" }),
      call("POST", "/videos/a/plays"),
    ]);
    // A policy may fail closed at a timeout of a millisecond.
    expect(
      replies.filter(({ status, json }) => status >= 500 && json.reason !== "degraded").map((each) => each.text),
    ).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200, endOnFailure: true });
});
