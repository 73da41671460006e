import { env } from "cloudflare:workers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openToken, sealToken } from "../../src/views/worker/token.ts";
import { AWKWARD_NAMES, hostileText } from "./inputs.js";

const RUNS = { seed: 1, numRuns: 500 };
const ALPHABET = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"];

const pseudonym = fc.uint8Array({ minLength: 16, maxLength: 16 }).map((bytes) => bytes.toHex());
const timeMs = fc.integer({ min: 0, max: Date.parse("2140-01-01") });
const video = fc.constantFrom(...AWKWARD_NAMES);
const play = fc.record(
  {
    startMs: timeMs,
    watchMs: fc.integer({ min: 1000, max: 30_000 }),
    viewer: pseudonym,
    anonymous: fc.boolean(),
    bot: fc.boolean(),
    device: pseudonym,
    address: pseudonym,
    accountCreatedMs: timeMs,
  },
  { requiredKeys: ["startMs", "watchMs", "viewer", "anonymous", "bot"] },
);

test("a token opens to its play on its own video, and on no other", () =>
  fc.assert(
    fc.asyncProperty(play, video, video, async (sealed, own, other) => {
      const token = await sealToken(env, own, sealed);
      expect((await openToken(env, own, token)).play).toEqual(sealed);
      if (other !== own) expect(await openToken(env, other, token)).toBeUndefined();
    }),
    RUNS,
  ));

test("a token with characters changed, added or removed does not open", () => {
  const inserted = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...ALPHABET, "", "=", "+", "/", " ", "\n") },
    hostileText,
  );
  return fc.assert(
    fc.asyncProperty(play, fc.nat(132), fc.constantFrom(1, 1, 0, 4), inserted, async (sealed, at, removed, text) => {
      const token = await sealToken(env, "video", sealed);
      const edited = token.slice(0, at) + text + token.slice(at + removed);
      if (edited !== token) expect(await openToken(env, "video", edited)).toBeUndefined();
    }),
    RUNS,
  );
});

test("other text does not open, even with a token's length and version", () => {
  const shaped = fc
    .uint8Array({ minLength: 98, maxLength: 98 })
    .map((bytes) => Uint8Array.of(1, ...bytes).toBase64({ alphabet: "base64url" }));
  return fc.assert(
    fc.asyncProperty(fc.oneof(shaped, hostileText), async (text) => {
      expect(await openToken(env, "video", text)).toBeUndefined();
    }),
    RUNS,
  );
});
