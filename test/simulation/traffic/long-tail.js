import { SECOND } from "../time.js";
import { range } from "./client.js";

const KEYS = range(12).map((index) => `tail-${index}`);
const LIMIT = 1000;

/** Many quiet keys, which share pools and fill their pages. Now and then one gets hot, moves out, and comes back. */
export class LongTailTraffic {
  /** Each `{key, id, cost}`. All of them end up allowed. */
  calls = [];
  policies = { tail: { limits: [{ limit: LIMIT, window: "300d", algorithm: "fixed-window" }] } };

  constructor(client) {
    this.client = client;
    this.world = client.world;
  }

  async episode(spanMs) {
    const { client, world } = this;
    const { random } = world;
    await Promise.all([
      client.spread(random.between(1, 3), spanMs, () => this.#send(range(6).map(() => this.#newCall()))),
      client.spread(random.between(0, 2), spanMs, () => this.#repeat()),
      random.chance(0.6) && client.spread(1, spanMs, () => this.#heat(random.pick(KEYS))),
    ]);
  }

  /** What each key's limit has been charged. */
  async readUsed() {
    const usedBy = async (key) => [
      key,
      LIMIT - (await this.client.must("POST", "/limit/peek", { key, policy: "tail" })).remaining,
    ];
    return Object.fromEntries(await Promise.all([...new Set(this.calls.map(({ key }) => key))].map(usedBy)));
  }

  #newCall(key = this.world.random.pick(KEYS)) {
    const call = {
      key,
      id: `tail-call-${this.calls.length}`,
      cost: this.world.random.between(1, 3),
      firstMs: this.world.loop.nowMs,
    };
    this.calls.push(call);
    return call;
  }

  /** Sends calls as one batch, and again those that got no definite answer. */
  async #send(calls) {
    const { loop, random } = this.world;
    for (let left = calls, tries = 0; left.length > 0; tries++) {
      if (tries > 0) await loop.sleep(random.between(1, Math.min(60 * SECOND, 200 * 2 ** tries)));
      const body = left.map(({ key, id, cost }) => ({ key, id, cost, policy: "tail" }));
      const { decisions } = await this.client.must("POST", "/limit/batch", body);
      left = left.filter((_, index) => ["degraded", "error"].includes(decisions[index].reason));
    }
  }

  /** An id is remembered for an hour, wherever its key has moved meanwhile. */
  async #repeat() {
    const { loop, random } = this.world;
    const call = random.pick(this.calls.filter(({ firstMs }) => loop.nowMs - firstMs < 45 * 60 * SECOND));
    if (call) await this.#send([call]);
  }

  /** A burst, and then calls at about the time when the key has cooled and moves back. */
  async #heat(key) {
    const { client, world } = this;
    const call = () => this.#send([this.#newCall(key)]);
    await client.spread(6, 500, call);
    if (!world.bounds.COOLING_MS) return;
    await world.loop.sleep(world.bounds.COOLING_MS + world.random.pick([-SECOND, 59 * SECOND]));
    await client.spread(4, 3 * SECOND, call);
  }
}
