// Rises that several large networks share.
import { expect, test } from "vitest";
import { botsOn, country, farmOn, run, world } from "./traffic.js";

const threeCarriers = country("B", [30, 25, 20, 5, 5, 5, 5, 5]);
const onEach = (count, streamOn) => Array.from({ length: count }, (_, index) => streamOn(`AS66${index}`));

test.each([
  ["on a new video", threeCarriers(5000, 0, 10)],
  ["in a new country", [world(100, 0, 15), ...threeCarriers(5000, 5, 15)]],
  ["in a new country, on a busy video", [world(1000, 0, 20), ...threeCarriers(5000, 10, 20)]],
  ["that is so large that every network is held", threeCarriers(25_000, 0, 3)],
])("a rise over three carriers %s counts in full", (_, streams) => {
  const { checker, sent, shown } = run(streams);
  expect(new Set(checker.holds.map(({ reason }) => reason))).toEqual(new Set(["broad_rise"]));
  expect(shown.real).toBe(sent.real);
});

test.each([
  ["three networks with little honest company", [world(100, 0, 8), ...onEach(3, (as) => botsOn(as)(1600, 4, 7))]],
  [
    "two networks, each larger than its honest company",
    [world(600, 0, 3), ...onEach(2, (as) => botsOn(as)(1000, 0, 3))],
  ],
  ["three networks of eight prefixes", [world(1500, 0, 4), ...onEach(3, (as) => farmOn(as, 8)(1200, 0, 3))]],
  [
    "a network that hides behind a larger one",
    [world(100, 0, 8), botsOn("AS1")(9000, 4, 7), botsOn("AS2")(1200, 4, 7)],
  ],
  ["a network that joins a worldwide rise late", [world(5000, 0, 6), botsOn("AS666")(2000, 1.5, 5)]],
  ["a network that joins a rise over three carriers late", [...threeCarriers(5000, 0, 6), botsOn("AS666")(2500, 1, 5)]],
  ["a network that is half of a rise", [...threeCarriers(5000, 0, 6), botsOn("AS666")(5000, 0, 3)]],
])("bots on %s are rejected", (_, streams) => {
  const { sent, shown, paidFakes } = run(streams);
  expect(Math.max(shown.fake, paidFakes)).toBeLessThanOrEqual(sent.fake / 100);
});

test.each([
  ["all over it", botsOn("ASB0")(15_000, 12.5, 16)],
  ["one of its prefixes", farmOn("ASB0", 1)(2000, 12.5, 16)],
])("a released carrier that is not yet usual does not shelter a burst from %s", (_, bots) => {
  const { sent, shown } = run([world(3000, 0, 17), ...threeCarriers(5000, 10, 17), bots]);
  expect(shown.fake).toBeLessThanOrEqual(sent.fake / 100);
});
