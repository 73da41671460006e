import { expect, test } from "vitest";
import { views, watch } from "../support/api.js";
import { advance, DAY, occupied, SECOND } from "../support/clock.js";

test("a view is counted, and its objects end empty", async () => {
  await watch([["v", "ana"]]);
  await advance(20 * SECOND, SECOND);
  expect(await views("v")).toBe(1);
  expect(await occupied("JOURNALS")).toHaveLength(1);
  await advance(DAY, DAY / 4);
  expect(await occupied("VIDEOS")).toEqual([]);
  expect(await occupied("JOURNALS")).toEqual([]);
});
