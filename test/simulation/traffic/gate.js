import { Response } from "../runtime/web.js";

const HOST = "shop.example";
const USERS = ["ana", "bo"];
const long = (limit) => ({ limits: [{ limit, window: "300d", algorithm: "sliding-log" }], onFailure: "closed" });

/**
 * Sends logins through the gate. Each user's rule keeps its charge only for a wrong password. A rule behind it counts
 * every request from the one address, and when that one refuses, the user's charge is refunded.
 */
export class GateTraffic {
  /** Each request, with its reply. */
  logins = [];

  constructor(client) {
    this.client = client;
    this.world = client.world;
    const { random } = this.world;
    this.limits = { user: random.between(2, 6), address: random.pick([5, 1000]) };
    this.world.origin = (request) => {
      const login = this.logins[new URL(request.url).searchParams.get("login")];
      return new Response("", { status: login.wrong ? 401 : 200 });
    };
  }

  get policies() {
    return { "gate-user": long(this.limits.user), "gate-address": long(this.limits.address) };
  }

  get sites() {
    const rules = [
      { name: "user", path: "/login", policy: "gate-user", key: ["header:x-user"], countStatuses: [401] },
      { name: "address", path: "/login", policy: "gate-address" },
    ];
    return [{ host: HOST, origin: "https://origin.example", rules }];
  }

  episode(spanMs) {
    const { random } = this.world;
    return this.client.spread(random.between(2, 8), random.pick([50, spanMs]), () => this.#logIn());
  }

  /** What each user's budget has been charged. */
  async readUsed() {
    const usedBy = async (identity) => {
      const { remaining } = await this.client.must("POST", "/limit/peek", { site: HOST, rule: "user", identity });
      return [identity, this.limits.user - remaining];
    };
    return Object.fromEntries(await Promise.all(this.logins.length > 0 ? USERS.map(usedBy) : []));
  }

  async #logIn() {
    const { random } = this.world;
    const login = { user: random.pick(USERS), wrong: random.chance(0.4) };
    const path = `/login?login=${this.logins.push(login) - 1}`;
    const headers = { "x-user": login.user, "cf-connecting-ip": "198.51.100.7" };
    const request = new Request(`https://${HOST}${path}`, { headers });
    Object.assign(login, await this.client.once("GET", path, undefined, { request }));
    if (login.status === 200) this.world.reached("refund by the gate");
  }
}
