// The burst checker alone, on synthetic traffic.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addCell, listCells } from "../../src/views/burst/cells.ts";
import { newChecker, review } from "../../src/views/burst/checker.ts";
import {
  anywhere,
  carrier,
  farm,
  farmInCarrier,
  hall,
  run,
  START,
  scatteredFarm,
  settings,
  stream,
  world,
  zipf,
} from "./traffic.js";

describe("a bot burst", () => {
  test("pauses the count for two minutes, then it catches up with every real view and no fake one", () => {
    const { sent, shown, realBySecond, statuses } = run([world(100, 0, 10), farm(4900, 3, 4)]);
    expect([statuses, shown]).toEqual([["rejected"], { real: sent.real, fake: 0 }]);
    expect(realBySecond[184]).toBe(realBySecond[302]);
    expect(realBySecond[304]).toBeGreaterThanOrEqual(480);
  });

  test.each([
    ["on a new video", [farm(5000, 0, 1)]],
    ["of 1,000 a minute", [world(100, 0, 6), farm(1000, 3, 5)]],
    ["spread over its network's prefixes", [world(100, 0, 6), scatteredFarm(1000, 3, 5)]],
    ["under heavy honest traffic", [world(3000, 0, 6), farm(1100, 4, 6)]],
    ["inside the video's main carrier", [carrier(95, 0, 6), world(5, 0, 6), farmInCarrier(5000, 4, 5)]],
    ["inside a carrier that is half of the audience", [carrier(50, 0, 6), world(50, 0, 6), farmInCarrier(5000, 4, 5)]],
    ["that moves from one prefix to many", [world(100, 0, 6), farm(5000, 3, 4), scatteredFarm(5000, 4, 5)]],
  ])("%s is rejected, and spares the real viewers", (_, streams) => {
    const { sent, shown, statuses, paidFakes } = run(streams);
    expect([statuses, shown.real]).toEqual([["rejected"], sent.real]);
    expect(Math.max(shown.fake, paidFakes)).toBeLessThanOrEqual(sent.fake / 100);
  });

  test("that is small and lasts an hour stays rejected, never becomes the baseline, and does not freeze the count", () => {
    const { sent, shown, statuses, realBySecond, paidFakes, checker } = run([world(100, 0, 65), farm(300, 5, 65)]);
    expect([statuses, shown.real, paidFakes]).toEqual([["rejected"], sent.real, 0]);
    expect(shown.fake).toBeLessThanOrEqual(sent.fake / 100);
    expect(realBySecond[30 * 60]).toBeGreaterThanOrEqual(3000 - 25);
    expect(checker.baseline.weights.has("AS666")).toBe(false);
  });

  test("that hops to a new network every minute cannot freeze the count", () => {
    const hops = Array.from({ length: 12 }, (_, hop) =>
      stream("fake", () => ({ network: `AS90${hop}`, prefix: `hop-${hop}` }))(2000, 3 + hop, 4 + hop),
    );
    const { realBySecond, shown } = run([world(100, 0, 15), ...hops]);
    for (let minute = 3; minute < 13; minute++)
      expect(realBySecond[minute * 60 + 130]).toBeGreaterThan(realBySecond[minute * 60]);
    expect(shown).toEqual({ real: 1500, fake: 0 });
  });

  test("gets the same verdict from an alarm that is minutes late", () => {
    const { shown, statuses } = run([world(100, 0, 6), farm(4900, 3, 4)], { tick: 10_000 });
    expect([statuses, shown]).toEqual([["rejected"], { real: 600, fake: 0 }]);
  });

  test("from a carrier's whole network ends when it does, though the carrier's honest share is large", () => {
    const { checker } = run(
      [carrier(300, 0, 100), world(700, 0, 100), stream("fake", anywhere("AS7000"))(3000, 5, 90)],
      { tick: 10 },
    );
    expect(checker.holds.map(({ status, scope }) => [status, Math.round((scope.untilSecond - START) / 60)])).toEqual([
      ["rejected", 91],
    ]);
  });
});

describe("honest traffic", () => {
  test.each([
    ["a viral jump from many networks", [world(100, 0, 3), world(5000, 3, 6)]],
    ["a viral jump from networks of very unequal size", [zipf(100, 0, 3), zipf(5000, 3, 6)]],
    ["a new video's steady audience, three tenths of it on one carrier", [carrier(300, 0, 6), world(700, 0, 6)]],
    ["199 a minute from one address, for long", [hall(199, 0, 20)]],
    [
      "a rise where one carrier has always had most viewers",
      [carrier(80, 0, 3), world(20, 0, 3), carrier(4000, 3, 6), world(1000, 3, 6)],
    ],
    ["a rise where one carrier has always had them all", [carrier(100, 0, 3), carrier(5000, 3, 6)]],
  ])("%s opens no hold, and trails by at most 16 seconds", (_, streams) => {
    const { sent, statuses, realBySecond } = run(streams);
    expect([statuses, realBySecond[60 * streams.at(-1).to + 15]]).toEqual([[], sent.real]);
  });

  test.each([
    ["a lecture hall that starts at once", [hall(3000, 0, 0.1)], "small_crowd"],
    ["a large carrier in a new video's worldwide rise", [carrier(2000, 0, 4), world(8000, 0, 4)], "broad_rise"],
  ])("%s is held, then released on the evidence", (_, streams, reason) => {
    expect(run(streams).checker.holds.map((hold) => [hold.status, hold.reason])).toEqual([["released", reason]]);
  });
});

test("a hold that was released does not shelter a later attack from its network", () => {
  const { statuses, shown } = run([
    carrier(1200, 0, 8),
    world(4800, 0, 8),
    stream("fake", anywhere("AS7000"))(9000, 6, 8),
  ]);
  expect(statuses).toEqual(["released", "rejected"]);
  expect(shown.fake).toBe(0);
});

test("its memory is bounded, however many networks appear", () => {
  const checker = newChecker();
  for (let second = 0; second < 150; second++) {
    const arrivals = new Map();
    for (let index = 0; index < 1000; index++) {
      addCell(arrivals, {
        second: START + second,
        day: "d",
        network: `AS${second * 1000 + index}`,
        prefix: `${second}-${index}`,
        views: 1,
      });
    }
    review(checker, "life", listCells(arrivals), START + second, settings);
    expect(checker.cells.length).toBeLessThanOrEqual(60 * 65);
    expect(checker.baseline.weights.size).toBeLessThanOrEqual(512 + 2 * 65);
  }
});

test("every view ends either shown or in exactly one rejected hold, and every hold ends", () => {
  const anyStream = fc
    .tuple(
      fc.constantFrom(world, carrier, hall, farm, scatteredFarm, farmInCarrier),
      fc.integer({ min: 1, max: 1500 }),
      fc.nat(4),
      fc.integer({ min: 1, max: 3 }),
    )
    .map(([kind, perMinute, from, minutes]) => kind(perMinute, from, from + minutes));
  const conserves = (streams, tick) => {
    const { log, shown, checker } = run(streams, { tick });
    const rejected = checker.holds.filter(({ status }) => status === "rejected");
    const held = rejected.flatMap(({ views }) => Object.values(views)).reduce((sum, views) => sum + views, 0);
    expect(shown.real + shown.fake + held).toBe(log.length);
    expect(checker.holds.filter(({ status, scope }) => status === "open" || scope.untilSecond === null)).toEqual([]);
  };
  fc.assert(
    fc.property(fc.array(anyStream, { minLength: 1, maxLength: 4 }), fc.integer({ min: 1, max: 90 }), conserves),
    { seed: 4, numRuns: 30 },
  );
});

test("a late shard's views open no second hold, dated earlier, on a source that is held", () => {
  const checker = newChecker();
  const burstAt = (second) => [{ second, day: "fake", network: "AS666", prefix: "farm", views: 250 }];
  review(checker, "life", burstAt(START + 20), START + 21, settings);
  review(checker, "life", burstAt(START + 5), START + 22, settings);
  expect(checker.holds.map(({ openedSecond }) => openedSecond)).toEqual([START + 20]);
});
