import { Actor } from "./actor.js";
import { callService } from "./network.js";

/** Runs one instance of a Workflow. After a crash it starts from the top, and finished steps give their kept results. */
function startInstance(world, Class, id, params) {
  const { loop, random } = world;
  const instance = { status: "running" };
  const results = new Map();

  async function tryStep(work, actor) {
    if (world.strikes("paused recount")) await loop.sleep(random.between(1, 200_000));
    if (world.strikes("recount crash", 0.5)) loop.after(random.between(0, 40), actor, () => actor.kill());
    if (world.strikes("repeated step")) await work();
    return work();
  }

  async function doStep(name, { retries }, work, actor) {
    for (let failures = 0; !results.has(name); failures++) {
      try {
        results.set(name, JSON.stringify({ value: await tryStep(work, actor) }));
      } catch (error) {
        world.noteError(error);
        if (failures === retries.limit) throw error;
        await loop.sleep(2000 * 2 ** failures);
      }
    }
    return JSON.parse(results.get(name)).value;
  }

  function ended(actor, error) {
    if (actor.alive) instance.status = error ? "errored" : "complete";
    else if (random.chance(0.5)) begin();
    else world.reached("recount that died halfway");
  }

  function begin() {
    const actor = new Actor("workflow", world.newSkewMs());
    const step = { do: (name, policy, work) => doStep(name, policy, work, actor), sleep: (_, ms) => loop.sleep(ms) };
    const run = () => new Class({}, world.newEnv()).run({ instanceId: id, payload: JSON.parse(params) }, step);
    loop.after(random.between(1, 2000), actor, () => actor.serve(run, ({ error }) => ended(actor, error)));
  }

  begin();
  return instance;
}

export function workflowBinding(world, Class) {
  const instances = new Map();
  const send = (work) => callService(world, "Workflows", work);
  const handleOf = (id) => ({ id, status: () => send(() => ({ ...instances.get(id) })) });
  return {
    async create({ id, params }) {
      const start = () =>
        !instances.has(id) && instances.set(id, startInstance(world, Class, id, JSON.stringify(params)));
      if (!(await send(start))) throw new Error("instance.already_exists");
      return handleOf(id);
    },
    async get(id) {
      if (!(await send(() => instances.has(id)))) throw new Error("instance.not_found");
      return handleOf(id);
    },
  };
}
