import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { admin, api, body, configure } from "../support/api.js";
import { jump, SECOND } from "../support/clock.js";
import { hourly, mockOrigin, passed, visit, visitor } from "./support.js";

const policies = {
  leased: { limits: [{ limit: 1000, window: "1d", algorithm: "fixed-window" }], consistency: "leased" },
  single: { limits: [{ algorithm: "concurrency", limit: 1, window: "5m" }] },
  prepaid: { limits: [{ algorithm: "balance", name: "credits", unit: "tokens" }] },
  one: hourly(1, { penalties: ["2h"] }),
};
const rules = [
  { name: "login", path: "/login", policy: "leased", countStatuses: [401] },
  { name: "paid", path: "/paid", policy: "prepaid", key: ["bearer"], scope: "caller", cost: { tokens: 40 } },
  { name: "single", path: "/single/*", policy: "single" },
  { name: "once", path: "/single/once", policy: "one" },
];

beforeEach(async () => {
  visitor.next();
  mockOrigin();
  await configure({ policies, sites: [{ host: "shop.example", rules }] });
});
afterEach(() => vi.restoreAllMocks());

const remainingIn = async (rule) =>
  body(await api("POST", "/limit/peek", { site: "shop.example", rule, identity: visitor.address })).remaining;

test("good requests leave a leased rule that counts only failures untouched", async () => {
  for (const _ of [1, 2, 3]) {
    expect(await passed(5, "/login")).toBe(5);
    jump(SECOND);
  }
  expect(await remainingIn("login")).toBe(1000);
});

test("a rule spends a caller's credit in its unit", async () => {
  body(await admin("POST", "/grants", { key: "sk_paid", secret: true, name: "credits", amount: 100, id: "1" }));
  const token = { authorization: "Bearer sk_paid" };
  expect([await passed(2, "/paid", token), body(await visit("/paid", token), 429).reason]).toEqual([2, "no_credit"]);
});

test("a place is free again after each reply, and after a later rule refuses and locks the caller out", async () => {
  expect(await passed(3, "/single/a")).toBe(3);
  const reasons = [];
  for (const _ of [1, 2, 3]) reasons.push((await visit("/single/once")).json?.reason);
  expect([reasons, await remainingIn("single")]).toEqual([[undefined, "limited", "locked_out"], 1]);
});

test("a check holds no place", async () => {
  const headers = {
    "tallygate-key": "test-api-key",
    "x-forwarded-host": "shop.example",
    "x-forwarded-uri": "/single/a",
    "x-forwarded-for": visitor.address,
  };
  expect(await passed(3, "/check", headers)).toBe(3);
});
