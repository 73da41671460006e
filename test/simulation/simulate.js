import { loadProduct } from "./bundle.js";
import { PLANTED } from "./planted.js";
import { World } from "./runtime/world.js";
import { playScenario } from "./scenario.js";

/** Returns a function that runs one seed. Run one at a time. `trace(nowMs, text)` hears of all that happens. */
export async function loadSimulation(planted) {
  if (planted !== undefined && !Object.hasOwn(PLANTED, planted)) {
    throw new Error(`There is no planted fault "${planted}". These exist: ${Object.keys(PLANTED).join(", ")}`);
  }
  const { exports, stage } = await loadProduct(PLANTED[planted]);
  return async (seed, trace) => {
    const world = new World(exports, seed, trace);
    stage.world = world;
    try {
      await world.loop.run(() => playScenario(world));
    } catch (error) {
      world.defects.push(error.constructor === Error ? error.message : error.stack);
    }
    world.close();
    return { seed, failure: world.defects[0], events: world.loop.events, counts: Object.fromEntries(world.counts) };
  };
}
