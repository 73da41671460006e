import { SECOND } from "../time.js";

/** Changes settings and gives verdicts while the traffic runs. */
export class Operator {
  /** The status that each hold was given. */
  verdicts = new Map();
  /** The most that any configuration let a video or shard hold for its journal. */
  videoBacklog;
  #pools;

  constructor(client) {
    this.client = client;
    this.world = client.world;
    this.#pools = this.world.bounds.DEFAULT_POOLS ?? 8;
    this.videoBacklog = this.world.random.pick([4, 1000, 1000]);
  }

  async setUp(more) {
    const { random } = this.world;
    const burst = { minViews: 10, crowdViews: random.pick([0, 15]), holdSeconds: 30 };
    await this.client.must("PUT", "/admin/config", {
      counters: { striped: { stripes: random.between(1, 4) } },
      views: { splitAt: random.pick([2, 4, 200]), shards: random.between(2, 3), burst },
      storage: {
        journals: random.between(1, 2),
        videoBacklog: this.videoBacklog,
        journalBacklog: random.pick([3, 1000, 1000]),
      },
      ...more,
    });
    await this.#settleStripes();
  }

  async episode(spanMs) {
    const { client, world } = this;
    const { random } = world;
    const sometimes = (chance, withinMs, task) => random.chance(chance) && client.spread(1, withinMs, task);
    await Promise.all([
      sometimes(0.2, 2 * spanMs, () => this.#change("journals", { storage: { journals: random.between(1, 3) } })),
      sometimes(0.2, 2 * spanMs, () => this.#change("shards", { views: { shards: random.between(1, 4) } })),
      sometimes(0.35, spanMs + 60 * SECOND, () => this.raisePools()),
      sometimes(0.1, spanMs, () => this.raisePools()),
      sometimes(0.5, spanMs + 70 * SECOND, () => this.judge()),
    ]);
  }

  /** Each isolate hears of it in its own time, so for some seconds they disagree about where a key is. */
  raisePools() {
    this.#pools += this.world.random.between(1, 2);
    return this.#change("pools", { storage: { pools: this.#pools } });
  }

  async restripe() {
    await this.#change("stripes", { counters: { striped: { stripes: this.world.random.between(1, 4) } } });
    await this.#settleStripes();
  }

  /** A hold gets one verdict at most, since a late try at an earlier one could land last. */
  async judge() {
    const { client, world } = this;
    const { holds } = await client.must("GET", "/admin/holds");
    const hold = world.random.pick(holds.filter(({ id }) => !this.verdicts.has(id)));
    if (!hold) return;
    const [verdict, status] = world.random.pick([
      ["release", "released"],
      ["reject", "rejected"],
    ]);
    this.verdicts.set(hold.id, status);
    world.reached(hold.status === "open" ? "verdict on an open hold" : "verdict on a decided hold");
    await client.must("POST", `/admin/holds/${hold.id}`, { verdict });
  }

  /**
   * Two copies of one hit can both count if they are in flight while ids move to the new count, ten seconds after
   * the change. So no hit is sent until every clock is past that moment, and every isolate has the change.
   */
  #settleStripes() {
    this.world.restartIsolates();
    return this.world.loop.sleep(10 * SECOND + 2 * this.world.maxSkewMs);
  }

  async #change(what, patch) {
    this.world.reached(`change of ${what}`);
    await this.client.must("PATCH", "/admin/config", patch);
  }
}
