// What a video must have seen before a network's share counts as usual.
import { expect, test } from "vitest";
import { carrier, farm, run, scatteredFarm, world } from "./traffic.js";

test.each([
  ["one second of views and a silence", [farm(1200, 0, 1 / 60), farm(5000, 2.7, 5), world(100, 2.7, 5)]],
  ["a few busy seconds and a silence", [scatteredFarm(1800, 0, 0.1), scatteredFarm(5000, 2.7, 5), world(500, 2.7, 5)]],
  ["a trickle from one prefix", [farm(10, 0, 30), farm(5000, 30, 33), world(500, 30, 33)]],
  ["a trickle from all over a network", [scatteredFarm(10, 0, 5), scatteredFarm(5000, 5, 8), world(100, 5, 8)]],
])("a farm's flood is rejected after %s", (_, streams) => {
  const { statuses, sent, shown } = run(streams);
  const primer = Math.ceil(streams[0].perMinute * streams[0].to);
  expect([statuses, shown.real]).toEqual([["rejected"], sent.real]);
  expect(shown.fake - primer).toBeLessThanOrEqual(sent.fake / 100);
});

test.each([
  ["a quiet video whose other networks rise too", [carrier(20, 0, 5), carrier(4750, 5, 8), world(250, 5, 8)]],
  ["a quiet video that grows tenfold and more", [carrier(20, 0, 5), carrier(600, 5, 8)]],
  ["a quiet video that grows fiftyfold", [carrier(20, 0, 3), carrier(1000, 3, 5)]],
  ["a video that was silent for ten minutes", [carrier(100, 0, 3), carrier(5000, 13, 14)]],
  [
    "a video whose views came once a minute",
    [...[0, 1, 2].map((at) => carrier(6000, at, at + 0.01)), carrier(2000, 3, 5)],
  ],
  ["a video that three minutes of traffic speak for", [carrier(100, 0, 3), carrier(20_000, 3, 4)]],
])("the only carrier of %s is not held", (_, streams) => {
  expect(run(streams).statuses).toEqual([]);
});
