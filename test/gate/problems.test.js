import { env } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import { gateProblems } from "../../src/gate/problems.ts";
import { admin, body, configure } from "../support/api.js";
import { jump, MINUTE } from "../support/clock.js";
import { captureFaults } from "../support/outage.js";
import { hourly, mockOrigin, passed } from "./support.js";

const DEPLOYED = { "cf-ray": "8f1c2d3e4f5a6b7c-AMS" };
const sitesAt = (origin) => [{ host: "shop.example", origin, rules: [{ name: "all", path: "/*", policy: "two" }] }];
const policies = { two: hourly(2) };
const codesOf = async (document, deployed) => (await gateProblems(env, document, deployed)).map(({ code }) => code);

afterEach(() => vi.restoreAllMocks());

test.each(["http://192.0.2.1", "https://[2001:db8::1]:8443/x", "http://3221225985", "http://app.localhost:3000"])(
  "the origin %s is refused once deployed, and saved locally",
  async (origin) => {
    const document = { policies, sites: sitesAt(origin) };
    const refusal = body(await admin("PUT", "/config", document, { headers: DEPLOYED }), 422);
    expect(refusal.detail).toMatch(/^sites\.0\.origin: .* give the origin a DNS name/);
    await configure(document);
  },
);

test("a stored origin that is an address blocks no other edit, and is reported only once deployed", async () => {
  const [faults] = [captureFaults(), mockOrigin()];
  await configure({ policies, sites: sitesAt("http://192.0.2.1") });
  const document = body(await admin("PATCH", "/config", { policies: { two: hourly(9) } }, { headers: DEPLOYED }));
  expect([await passed(1, "/", {}, "192.0.2.7"), faults, await codesOf(document, false)]).toEqual([1, [], []]);
  await passed(2, "/", DEPLOYED, "192.0.2.7");
  expect(faults).toEqual([{ event: "local_origin", error: expect.any(String), site: "shop.example" }]);
  expect(await codesOf(document, true)).toEqual(["local_origin"]);
});

test("requests with no address share a budget, are logged once a minute, and show in health for five", async () => {
  const [faults] = [captureFaults(), mockOrigin()];
  const document = await configure({ policies, sites: sitesAt("https://origin.example") });
  expect(await passed(3, "/", {}, "")).toBe(2);
  expect(faults.map(({ event }) => event)).toEqual(["address_missing"]);
  await expect.poll(() => codesOf(document, true), { timeout: 30_000, interval: 5 }).toEqual(["address_missing"]);
  jump(5 * MINUTE);
  expect(await codesOf(document, true)).toEqual([]);
});
