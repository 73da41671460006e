import { MINUTE, SECOND } from "../time.js";
import { isUnknown, range } from "./client.js";

export const COUNTERS = ["page", "striped"];
/** Hits on this counter have no ids, so they are sent once. */
const BARE = "bare";

/** Sends hits and reads rings. Each hit is recorded with the span of time in which it can have landed. */
export class HitTraffic {
  hits = [];
  reads = [];

  constructor(client) {
    this.client = client;
    this.world = client.world;
  }

  async episode(spanMs) {
    const { client, world } = this;
    const { random } = world;
    await Promise.all([
      client.spread(random.between(2, 8), spanMs, () => this.send(random.chance(0.01) ? 150 : random.between(1, 3))),
      client.spread(random.between(0, 3), spanMs, () => this.#repeat()),
      client.spread(random.between(0, 3), spanMs, () => this.#sendBare()),
      client.spread(2, spanMs + 20 * SECOND, () => this.#read()),
    ]);
  }

  async send(size) {
    const batch = range(size).map(() => this.#record(this.world.random.pick(COUNTERS)));
    const sending = () =>
      this.client.must(
        "POST",
        "/hits",
        batch.map(({ key, id, count }) => ({ key, id, count })),
      );
    await Promise.all(range(this.world.strikes("repeated call", 3) ? 2 : 1).map(sending));
    for (const hit of batch) hit.doneMs = this.world.loop.nowMs;
  }

  #record(key) {
    const { random, loop } = this.world;
    const count = random.pick([1, 1, 7, 1e9]);
    const hit = { key, id: `hit-${this.hits.length}`, count, firstMs: loop.nowMs, doneMs: undefined };
    this.hits.push(hit);
    return hit;
  }

  /** An id is remembered for an hour, which leaves this repeat time to get through an outage. */
  async #repeat() {
    const { random, loop } = this.world;
    const hit = random.pick(
      this.hits.filter(({ key, doneMs, firstMs }) => key !== BARE && doneMs && loop.nowMs - firstMs < 45 * MINUTE),
    );
    if (!hit) return;
    this.world.reached("hit sent again");
    await this.client.must("POST", "/hits", { key: hit.key, id: hit.id, count: hit.count });
  }

  async #sendBare() {
    const hit = this.#record(BARE);
    const reply = await this.client.once("POST", "/hits", { key: BARE, count: hit.count });
    if (!isUnknown(reply)) hit.doneMs = reply.doneMs;
  }

  async #read() {
    const key = this.world.random.pick([...COUNTERS, BARE]);
    const { json, sentMs, doneMs } = await this.client.insist("GET", `/hits?key=${key}`);
    this.reads.push({ key, hits: json.hits, sentMs, doneMs });
  }
}
