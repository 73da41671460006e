import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeHours } from "../../src/payouts/rules/hourly.ts";

const kept = (views) => judgeHours(views).flatMap((hour) => hour.kept);
const inOrder = (views) => views.toSorted((a, b) => a.atMs - b.atMs);

test("applying the hourly rules to parts of a viewer's day first does not change what is kept", () => {
  const view = fc.record({
    video: fc.nat(400),
    atMs: fc.nat(7_199_999),
    part: fc.nat(1),
    watchMs: fc.constant(30_000),
  });
  const day = fc.uniqueArray(view, { selector: ({ atMs }) => atMs, minLength: 700, maxLength: 900 });
  const property = fc.property(day.map(inOrder), (views) => {
    const parts = [...Map.groupBy(views, ({ part }) => part).values()];
    expect(kept(inOrder(parts.flatMap(kept)))).toEqual(kept(views));
  });
  fc.assert(property, { seed: 5, numRuns: 20 });
});

test.each([
  [30_000, 120],
  [10_000, 360],
  [1000, 720],
])("an hour has room for views of %i ms, %i times", (watchMs, room) => {
  expect(kept(Array.from({ length: 1000 }, (_, atMs) => ({ video: atMs, atMs, watchMs })))).toHaveLength(room);
});
