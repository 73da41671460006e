import { loadProduct } from "./bundle.js";
import { PLANTED } from "./planted.js";
import { World } from "./runtime/world.js";
import { playScenario } from "./scenario.js";
import { STORIES } from "./stories.js";

function requireKnown(what, name, known) {
  if (name === undefined || Object.hasOwn(known, name)) return;
  throw new Error(`There is no ${what} "${name}". These exist: ${Object.keys(known).join(", ")}`);
}

/**
 * Returns a function that runs one seed. Run one at a time. `plant` names a planted fault, which brings the story that
 * can show it. `trace(nowMs, text)` hears of all that happens.
 */
export async function loadSimulation({ plant, story } = {}) {
  requireKnown("planted fault", plant, PLANTED);
  requireKnown("story", story, STORIES);
  const newProduct = await loadProduct(PLANTED[plant]);
  return async (seed, trace) => {
    const world = new World(newProduct, seed, { story: story ?? PLANTED[plant]?.story, trace });
    try {
      await world.loop.run(() => playScenario(world));
    } catch (error) {
      world.defects.push(error.constructor === Error ? error.message : error.stack);
    }
    world.close();
    return { seed, failure: world.defects[0], events: world.loop.events, counts: Object.fromEntries(world.counts) };
  };
}
