// Many shapes of synthetic audiences and bots, through the burst checker alone.
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  botsOn,
  carrier,
  country,
  fansOn,
  farm,
  farmInCarrier,
  farmOn,
  hall,
  overSeeds,
  relay,
  run,
  START,
  scatteredFarm,
  world,
  worstLeak,
  worstLoss,
  zipf,
} from "./traffic.js";

const threeCarriers = country("B", [30, 25, 20, 5, 5, 5, 5, 5]);
const threeNetworks = country("A", [60, 33, 7]);
const onEach = (count, streamOn) => Array.from({ length: count }, (_, index) => streamOn(`AS66${index}`, index));

test.each([
  ["a viral jump from many networks", [world(100, 0, 3), world(5000, 3, 4)]],
  ["a viral jump from networks of very unequal size", [zipf(100, 0, 3), zipf(5000, 3, 4)]],
  ["a new video that is half on one carrier", [carrier(500, 0, 2), world(500, 0, 2)]],
  ["a new video that is all on one carrier", [carrier(1200, 0, 1.5)]],
  ["a new video on three carriers", threeCarriers(5000, 0, 1.5)],
  ["a rise in a new country", [world(100, 0, 4), ...threeCarriers(5000, 3, 4)]],
  ["a rise that is half on a new carrier", [world(100, 0, 4), carrier(2000, 3, 4), world(1900, 3, 4)]],
  ["a rise that is 45% through a relay", [world(100, 0, 4), relay(2250, 3, 4), world(2650, 3, 4)]],
  ["a new carrier with 700 a minute", [world(100, 0, 5), carrier(700, 3, 5)]],
  [
    "a rise where one carrier always had most viewers",
    [carrier(80, 0, 3), world(20, 0, 3), carrier(4000, 3, 4), world(1000, 3, 4)],
  ],
  [
    "a rise where one carrier always had nearly all",
    [carrier(19, 0, 3), world(1, 0, 3), carrier(4750, 3, 4), world(250, 3, 4)],
  ],
  ["a rise where one carrier always had all", [carrier(100, 0, 3), carrier(5000, 3, 4)]],
  ["a rise after ten silent minutes", [carrier(100, 0, 3), carrier(5000, 13, 14)]],
  [
    "a network that stays while a larger one leaves",
    [fansOn("AS1")(1500, 0, 1), fansOn("AS2")(1100, 0, 2), world(100, 0, 2)],
  ],
  ["140 a minute from one prefix, for long", [hall(140, 0, 20)]],
  ["a campus that always was the audience, and grows", [hall(100, 0, 5), hall(800, 5, 8)]],
])("%s loses nothing, over 20 seeds", (_, streams) => {
  expect(worstLoss(overSeeds(20, streams))).toBe(0);
});

test("an honest rise opens no hold, and trails by at most 16 seconds", () => {
  const { sent, statuses, realBySecond } = run([world(100, 0, 3), ...threeCarriers(5000, 3, 5)]);
  expect([statuses, realBySecond[5 * 60 + 15]]).toEqual([[], sent.real]);
});

test.each([
  ["40 prefixes", farmOn("AS666", 40)],
  ["12 prefixes", farmOn("AS666", 12)],
  ["thousands of prefixes", scatteredFarm],
])(
  "a jump from 100 to 5,000 a minute, four fifths from %s, shows under a hundredth of its fakes, over 20 seeds",
  (_, bots) => {
    const runs = overSeeds(20, [world(100, 0, 3), world(1000, 3, 4), bots(4000, 3, 4)]);
    expect(worstLeak(runs)).toBeLessThan(0.01);
    expect(worstLoss(runs)).toBe(0);
  },
);

test.each([
  ["on a new video", [farm(5000, 0, 1), world(50, 0, 1)]],
  ["of 1,000 a minute", [world(100, 0, 6), farm(1000, 3, 5)]],
  ["of 1,500 a minute, spread over a network", [world(100, 0, 6), scatteredFarm(1500, 3, 5)]],
  ["of 300 a minute for an hour", [world(100, 0, 65), farm(300, 5, 65)]],
  ["under heavy honest traffic", [world(3000, 0, 5), farm(1100, 3, 5)]],
  ["inside the video's main carrier", [carrier(95, 0, 6), world(5, 0, 6), farmInCarrier(5000, 4, 5)]],
  ["inside a busy carrier", [carrier(3000, 0, 4), farmInCarrier(3000, 3, 4)]],
  ["that moves from one prefix to many", [world(100, 0, 6), farm(5000, 3, 4), scatteredFarm(5000, 4, 5)]],
  ["on three networks of eight prefixes", [world(1500, 0, 3), ...onEach(3, (as) => farmOn(as, 8)(1200, 0, 3))]],
  ["that hides behind a larger one", [world(100, 0, 6), botsOn("AS666")(9000, 4, 6), botsOn("AS667")(1400, 4, 6)]],
  ["beside a viral rise", [...threeCarriers(5000, 0, 2), farm(3000, 0, 2)]],
  [
    "that hops to a new network every minute",
    [world(100, 0, 11), ...onEach(8, (as, hop) => farmOn(as, 1)(2000, 3 + hop, 4 + hop))],
  ],
  [
    "after a trickle from the same prefix",
    [hall(10, 0, 30), { ...hall(5000, 30, 32), label: "fake" }, world(500, 30, 32)],
  ],
])("a burst %s is rejected, and spares the real viewers", (name, streams) => {
  const runs = overSeeds(3, streams);
  expect(worstLeak(runs)).toBeLessThan(0.01);
  expect(worstLoss(runs)).toBeLessThan(name.includes("trickle") ? 0.005 : Number.MIN_VALUE);
});

test("one hold after another cannot freeze the count", () => {
  const { realBySecond } = run([world(100, 0, 15), ...onEach(12, (as, hop) => farmOn(as, 1)(2000, 3 + hop, 4 + hop))]);
  for (let minute = 3; minute < 13; minute++) {
    expect(realBySecond[minute * 60 + 130]).toBeGreaterThan(realBySecond[minute * 60]);
  }
});

test("a burst all over the largest carrier holds no other, and the carrier counts again when it is over", () => {
  const { checker, shown } = run([...threeNetworks(1000, 0, 12), botsOn("ASA0")(8000, 8, 8.5)]);
  expect([checker.holds.map(({ scope, status }) => [scope.network, status]), shown.fake]).toEqual([
    [["ASA0", "rejected"]],
    0,
  ]);
  expect(checker.holds[0].scope.untilSecond - START).toBeLessThan(8 * 60 + 75);
});

test("every view ends either shown or in exactly one rejected hold, and every hold ends", () => {
  const anyStream = fc
    .tuple(
      fc.constantFrom(world, carrier, hall, farm, scatteredFarm, farmInCarrier),
      fc.integer({ min: 1, max: 2500 }),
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
    { seed: 4, numRuns: 20 },
  );
});
