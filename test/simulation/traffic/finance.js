import { dayOf, HOUR, MIDNIGHT_MS, MINUTE, SECOND } from "../time.js";
import { range } from "./client.js";
import { REGULARS, VIDEOS } from "./views.js";

/** The last day of one month, and the first of the next. */
export const DAYS = [dayOf(MIDNIGHT_MS - 1), dayOf(MIDNIGHT_MS)];
export const MONTHS = DAYS.map((day) => day.slice(0, 7));

/** Imports views, lists bots, recounts and closes. */
export class Finance {
  imported = [];
  bots = new Set();
  /** The closed month's statement, as it was first read. */
  closed;
  /** A try at closing got no answer, so it may have closed the month although a later try was refused. */
  #mayHaveClosed = false;

  constructor(client, operator) {
    Object.assign(this, { client, operator, world: client.world });
    this.microsPerView = this.world.random.pick([1, 2000, 7777, 999_999]);
  }

  /** While traffic runs, the second day is not over, so this must change nothing. */
  async episode(spanMs) {
    if (this.world.random.chance(0.05)) await this.client.spread(1, spanMs, () => this.#start(DAYS[1], "preview"));
  }

  /** A view of each video on each day, so that the first recounts fix every rate and owner. */
  importFirst() {
    return this.#import(DAYS.flatMap((_, day) => Object.keys(VIDEOS).map((video) => this.#pastView(day, video))));
  }

  /** Changes what the days are worth, while recounts of them run. */
  async stir() {
    const { client, world } = this;
    const { random } = world;
    const soon = (count, task) => client.spread(count, random.pick([SECOND, 5 * SECOND]), task);
    await Promise.all([
      soon(random.between(1, 2), () => (random.chance(0.2) ? this.#cron() : this.#start(random.pick(DAYS), "final"))),
      soon(random.between(0, 1), () => this.#import(range(3).map(() => this.#pastView(random.between(0, 1), "hot")))),
      soon(random.between(0, 1), () => this.#listBot(random.pick(REGULARS))),
      soon(1, () => this.operator.judge()),
    ]);
  }

  /** Neither may touch the days that were paid. */
  async changeRateAndOwner() {
    await this.client.must("PATCH", "/admin/config", { payouts: { microsPerView: 12_345 } });
    await this.client.must("PUT", "/admin/videos/hot", { creator: REGULARS[0] });
  }

  /** The month is refused while its log has views that no recount has seen. */
  async tryClosing() {
    const { status, json, unsure } = await this.client.insist("POST", `/admin/payouts/${MONTHS[0]}/close`);
    this.#mayHaveClosed = unsure;
    if (status === 200) this.closed ??= await this.client.must("GET", `/admin/payouts/${MONTHS[0]}`);
    else if (json.code !== "recount_missing") throw new Error(`Closing was answered ${status} ${json.detail}`);
  }

  /** Recounts each day until one run completes, and returns those runs once no older one is left running. */
  async recountByHand() {
    const runs = await Promise.all(
      DAYS.map(async (day) => {
        for (;;) {
          const { id } = await this.#start(day, "final");
          const run = await this.#poll(`/admin/recounts/${id}`, ({ status }) => status !== "running");
          if (run.status === "complete") return run;
        }
      }),
    );
    await this.#allEnded();
    return runs;
  }

  /** One night's trigger has to find for itself what is out of date. */
  async recountByCron() {
    await this.#allEnded();
    await this.#cron();
    await this.#allEnded();
    return [];
  }

  async readStatements() {
    const statements = await Promise.all(MONTHS.map((month) => this.client.must("GET", `/admin/payouts/${month}`)));
    if (this.#mayHaveClosed && statements[0].closed) this.closed ??= statements[0];
    return statements;
  }

  #pastView(day, video) {
    const { random } = this.world;
    if (this.imported.length > 0 && random.chance(0.2)) return random.pick(this.imported);
    const atMs = MIDNIGHT_MS + (day === 0 ? -1 : 1) * random.between(1, HOUR);
    return {
      id: `${video}-${atMs}-${random.between(0, 1e9)}`,
      video,
      viewer: random.pick(REGULARS),
      at: new Date(atMs).toISOString(),
    };
  }

  async #import(views) {
    await this.client.must("POST", "/admin/log", views.map((view) => JSON.stringify(view)).join("\n"));
    this.imported.push(...views);
  }

  async #listBot(viewer) {
    await this.client.must("POST", "/admin/bots", { viewer });
    this.bots.add(viewer);
  }

  #start(day, kind) {
    this.world.reached(`${kind} recount`);
    return this.client.must("POST", "/admin/recounts", { day });
  }

  #cron() {
    this.world.reached("nightly trigger");
    return this.world
      .callWorker((worker, env) => worker.scheduled({}, env, {}))
      .catch((error) => this.world.noteError(error));
  }

  #allEnded() {
    return this.#poll("/admin/recounts", ({ recounts }) => recounts.every(({ status }) => status !== "running"));
  }

  async #poll(path, isDone) {
    for (let pauseMs = 10 * SECOND; ; pauseMs = Math.min(4 * pauseMs, 30 * MINUTE)) {
      await this.world.loop.sleep(pauseMs);
      const reply = await this.client.must("GET", path);
      if (isDone(reply)) return reply;
    }
  }
}
