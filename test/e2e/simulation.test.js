import { expect, test } from "vitest";
import { FAULTS, OUTAGES } from "../simulation/faults.js";
import { PLANTED } from "../simulation/planted.js";
import { loadSimulation } from "../simulation/simulate.js";

const QUICK_SEEDS = 80;
/** A search stops as soon as it has found what it looks for. Any change to the product shuffles where that is. */
const MOST_SEEDS = 1000;

const FEATURES = [
  ...OUTAGES.map((destination) => `${destination} outage`),
  ...["clock skew", "write undone by a crash"],
  ...["change of journals", "change of shards", "change of stripes", "call to VIDEOS.slice", "reply of backlog_full"],
  ...["hold rejected (burst)", "verdict on an open hold"],
  ...["recount that died halfway", "recount overtaken by a newer one", "correction of a closed month"],
];

const simulateSound = await loadSimulation();

test("the seven rules hold through the quick seeds, which reach every fault and feature", async () => {
  let unreached = [...FAULTS, ...FEATURES];
  for (let seed = 1; seed <= QUICK_SEEDS || (unreached.length > 0 && seed <= MOST_SEEDS); seed++) {
    const { failure, counts } = await simulateSound(seed);
    expect(failure, `npm run simulate -- --seed ${seed} --seeds 1 --trace`).toBeUndefined();
    unreached = unreached.filter((name) => !counts[name]);
  }
  expect(unreached).toEqual([]);
});

test("a seed replays exactly, whatever ran before it", async () => {
  async function traceOfLast(seeds) {
    const simulate = await loadSimulation();
    let trace;
    for (const seed of seeds) {
      trace = [];
      await simulate(seed, (nowMs, text) => trace.push(`${nowMs} ${text}`));
    }
    return trace;
  }
  const alone = await traceOfLast([3]);
  expect(alone.length).toBeGreaterThan(100);
  expect(await traceOfLast([1, 2, 3])).toEqual(alone);
});

test.each(Object.keys(PLANTED))("the model catches the planted fault %s", async (name) => {
  const simulate = await loadSimulation(name);
  let result = { seed: 0 };
  while (result.seed < MOST_SEEDS && !result.failure) result = await simulate(result.seed + 1);
  expect(result.failure).toMatch(/^(Rules? \d|Holds)/);
  expect((await simulateSound(result.seed)).failure).toBeUndefined();
});
