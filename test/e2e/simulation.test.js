import { expect, test } from "vitest";
import { FAULTS, OUTAGES } from "../simulation/faults.js";
import { PLANTED } from "../simulation/planted.js";
import { loadSimulation } from "../simulation/simulate.js";

const QUICK_SEEDS = 100;
/** The search for a planted fault stops at the first seed that shows it. */
const MOST_SEEDS = 1000;

const FEATURES = [
  ...OUTAGES.map((destination) => `${destination} outage`),
  ...["clock skew", "write undone by a crash"],
  ...["change of journals", "change of shards", "change of stripes", "call to VIDEOS.slice", "reply of backlog_full"],
  ...["hold rejected (burst)", "verdict on an open hold"],
  ...["recount that died halfway", "recount overtaken by a newer one", "correction of a closed month"],
];

test("the seven rules hold through the quick seeds, which reach every fault and feature", async () => {
  const simulate = await loadSimulation();
  const results = [];
  for (let seed = 1; seed <= QUICK_SEEDS; seed++) results.push(await simulate(seed));

  expect(results.filter(({ failure }) => failure).map(({ seed, failure }) => `Seed ${seed}: ${failure}`)).toEqual([]);
  expect([...FAULTS, ...FEATURES].filter((name) => !results.some(({ counts }) => counts[name]))).toEqual([]);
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
  let failure;
  for (let seed = 1; seed <= MOST_SEEDS && !failure; seed++) ({ failure } = await simulate(seed));
  expect(failure).toMatch(/^(Rules? \d|Holds)/);
});
