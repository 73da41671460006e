import { expect, test } from "vitest";
import { HourlySet } from "../../src/core/hourly-set.ts";
import { memoryRows, randomHex, seeded } from "../support/synthetic.js";

function filled(length) {
  const [random, hours, rows] = [seeded(5), new Map(), memoryRows()];
  const members = Array.from({ length }, () => randomHex(random, 20));
  const set = new HourlySet(hours, rows);
  expect(members.every((member) => set.add(7, member))).toBe(true);
  return { members, hours, rows };
}

test.each([1, 128, 16_384, 40_000])("%i members are all found after an eviction, in their own hour only", (length) => {
  const { members, hours, rows } = filled(length);
  const set = new HourlySet(structuredClone(hours), rows);
  expect(members.some((member) => set.add(7, member))).toBe(false);
  expect(members.some((member) => set.has(8, member))).toBe(false);
  expect(set.has(7, "f".repeat(20))).toBe(false);
  expect(set.size(7)).toBe(length);
  expect([...set.parts(7, 0)].flatMap(([, some]) => some).sort()).toEqual(members.toSorted());
});

test.each([300, 20_000])("dropping an hour of %i members leaves no row", (length) => {
  const { hours, rows } = filled(length);
  new HourlySet(hours, rows).drop(7);
  expect([hours.size, rows.map.size]).toEqual([0, 0]);
});
