import { HOUR, SECOND } from "../time.js";
import { range } from "./client.js";

export const VIDEOS = ["hot", "quiet", "rare"];

/** Viewers that come back, so that some plays are repeats. One of them is a creator. */
export const REGULARS = [...range(6).map((index) => `regular-${index}`), "creator-a"];

/** A viewer never travels. A third of them have no known country. */
export const countryOf = (viewer) => [undefined, "IN", "US"][viewer.charCodeAt(viewer.length - 1) % 3];

/** Plays and reports. Each play is recorded with every definite answer that its token got. */
export class ViewTraffic {
  plays = [];
  /** Public counts in the order in which they were read, by video. */
  counts = Object.fromEntries(VIDEOS.map((video) => [video, []]));
  #strangers = 0;
  #unreported = [];

  constructor(client) {
    this.client = client;
    this.world = client.world;
  }

  async episode(spanMs) {
    const { client, world } = this;
    const { random } = world;
    const [earlier, waiting] = [[...this.plays], this.#unreported.splice(0)];
    await Promise.all([
      client.spread(random.between(1, 7), spanMs, () =>
        this.#watch(this.#anyone(random.pick(["hot", "hot", ...VIDEOS]))),
      ),
      client.spread(waiting.length, spanMs, (index) => this.#report(waiting[index])),
      client.spread(Math.min(earlier.length, 2), spanMs, () => this.#report(random.pick(earlier))),
      random.chance(0.3) && client.spread(1, spanMs, () => this.#crowd()),
      random.chance(0.2) && client.spread(1, spanMs, () => this.#burst()),
      this.#watchCount(spanMs),
    ]);
  }

  /** One more view of each video, as later traffic would bring. */
  touch() {
    return Promise.all(VIDEOS.map((video) => this.#watch(this.#stranger(video), false)));
  }

  #stranger(video, asn) {
    const index = ++this.#strangers;
    const from = { ip: asn ? `203.0.113.${index}` : `10.${index}.0.1`, asn: asn ?? 1000 + index, key: null };
    return { video, viewer: `stranger-${index}`, from };
  }

  #anyone(video) {
    const { random } = this.world;
    const stranger = this.#stranger(video);
    if (random.chance(0.7)) return { ...stranger, viewer: random.pick(REGULARS) };
    const bot = random.chance(0.3);
    const from = {
      ip: `192.0.2.${random.between(1, 2)}`,
      asn: 999,
      key: null,
      agent: bot ? "Googlebot/2.1" : undefined,
    };
    return { video, viewer: from.ip, from, anonymous: true, bot };
  }

  /** Enough reports in one second to split a video or move it out of its pool, and then some as it moves back. */
  async #crowd() {
    const { client, world } = this;
    const video = world.random.pick(["hot", "hot", "quiet"]);
    const watch = () => this.#watch(this.#anyone(video));
    await client.spread(8, 300, watch);
    if (!world.bounds.COOLING_MS || world.random.chance(0.5)) return;
    await world.loop.sleep(world.bounds.COOLING_MS + world.random.pick([-31, 29]) * SECOND);
    await client.spread(4, 3 * SECOND, watch);
  }

  /** Enough views from one network to open a hold. */
  #burst() {
    const { random } = this.world;
    const asn = random.pick([666, 667]);
    return this.client.spread(random.between(11, 18), random.pick([2, 25]) * SECOND, () =>
      this.#watch(this.#stranger("hot", asn)),
    );
  }

  async #watch(who, mayLinger = true) {
    const { client, world } = this;
    const path = `/videos/${who.video}/plays`;
    const ticket = await (who.anonymous
      ? client.must("POST", path, undefined, who.from)
      : client.must("POST", path, { viewer: who.viewer }));
    const play = { ...who, token: ticket.token, startMs: Date.parse(ticket.expiresAt) - HOUR, answers: [] };
    this.plays.push(play);
    if (mayLinger && world.random.chance(0.15)) return void this.#unreported.push(play);
    await world.loop.sleep(ticket.reportAfterMs - (world.random.chance(0.1) ? 5 * SECOND : 0));
    await Promise.all(range(world.strikes("repeated call", 3) ? 2 : 1).map(() => this.#report(play)));
  }

  async #report(play) {
    for (;;) {
      const { json, ...answer } = await this.client.insist(
        "POST",
        `/videos/${play.video}/views`,
        { token: play.token },
        { ...play.from, country: countryOf(play.viewer) },
      );
      play.answers.push(answer);
      if (answer.status !== 425) return;
      await this.world.loop.sleep(json.retryAfterMs);
    }
  }

  /** The admin route has no cache, so one reader sees the count as it moves. */
  async #watchCount(spanMs) {
    for (const _ of range(2)) {
      await this.world.loop.sleep(this.world.random.between(0, spanMs + 20 * SECOND));
      const video = this.world.random.pick(VIDEOS);
      this.counts[video].push((await this.client.must("GET", `/admin/videos/${video}`)).views);
    }
  }
}
