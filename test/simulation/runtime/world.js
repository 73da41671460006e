// One simulated Cloudflare account: isolates, objects, D1, R2 and Workflows, and the faults that strike them.
import { seeded } from "../random.js";
import { Actor } from "./actor.js";
import { openD1 } from "./d1.js";
import { Loop } from "./loop.js";
import { call } from "./network.js";
import { namespace, ObjectHost } from "./objects.js";
import { openR2 } from "./r2.js";
import { workflowBinding } from "./workflows.js";

const CLASSES = {
  KEYS: "KeyObject",
  VIDEOS: "VideoObject",
  SHARDS: "ShardObject",
  JOURNALS: "JournalObject",
  CONFIG_COPY: "ConfigCopyObject",
};

const ISOLATES = 3;

/** Errors that faults explain: injected ones, and the product's own timeouts and full backlogs. */
const EXPLAINED = /Injected: |No answer within|backlog is at its bound/;

export class World {
  outside = new Actor("outside");
  hosts = new Map();
  /** How often each fault struck and each feature was reached. */
  counts = new Map();
  /** Errors and broken rules that were noticed in passing. */
  defects = [];
  /** The chance of each fault. A fault that is absent never strikes. */
  rates = new Map();
  maxSkewMs = 0;
  onWrite = () => {};
  #outUntilMs = new Map();
  #isolates = [];

  constructor(product, seed, trace) {
    this.product = product;
    this.trace = trace;
    this.random = seeded(seed);
    this.loop = new Loop(0, this.outside);
    this.d1 = openD1(this);
    this.r2 = openR2(this);
    // The product caches keys by secret for the life of the module, so no two seeds share one.
    this.secrets = { ADMIN_KEY: "admin", API_KEY: "api", TOKEN_SECRET: `token-${seed}`, HASH_SECRET: `hash-${seed}` };
    this.recounts = workflowBinding(this, product.RecountWorkflow);
    this.objectEnv = this.newEnv();
  }

  newEnv() {
    const namespaces = Object.keys(CLASSES).map((binding) => [binding, namespace(this, binding)]);
    const services = { DB: this.d1.binding, VIEW_LOG: this.r2.binding, RECOUNTS: this.recounts };
    return { ...this.secrets, ...Object.fromEntries(namespaces), ...services };
  }

  isNamespace(destination) {
    return destination in CLASSES;
  }

  host(binding, name) {
    const id = `${binding}/${name}`;
    if (!this.hosts.has(id)) this.hosts.set(id, new ObjectHost(this, binding, name, this.product[CLASSES[binding]]));
    return this.hosts.get(id);
  }

  /** `where` goes only to the trace. */
  reached(what, where = "") {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
    this.trace?.(this.loop.nowMs, `${what} ${where}`);
  }

  /** Whether a fault strikes now. `weight` scales its rate, for faults that have many or few occasions. */
  strikes(fault, weight = 1) {
    const struck = this.rates.has(fault) && this.random.chance(this.rates.get(fault) * weight);
    if (struck) this.reached(fault);
    return struck;
  }

  newSkewMs() {
    return this.random.between(-this.maxSkewMs, this.maxSkewMs);
  }

  startOutage(destination, lengthMs) {
    this.#outUntilMs.set(destination, this.loop.nowMs + lengthMs);
  }

  isOut(destination) {
    const out = this.loop.nowMs < this.#outUntilMs.get(destination);
    if (out) this.reached(`${destination} outage`);
    return out;
  }

  endFaults() {
    this.rates.clear();
    this.#outUntilMs.clear();
  }

  noteError(error) {
    if (!EXPLAINED.test(error)) this.defects.push(`The product failed by itself: ${error.stack ?? error}`);
  }

  noteLog({ event, error, stack }) {
    this.reached(`log of ${event}`);
    if (error) this.noteError(stack ?? error);
  }

  restartIsolates() {
    for (const isolate of this.#isolates.splice(0)) isolate?.actor.kill();
  }

  /** Runs `work(worker, env)` in one of the isolates, as a call from outside. */
  callWorker(work) {
    return call(this, "worker", (respond) => {
      const index = this.random.between(0, ISOLATES - 1);
      if (!this.#isolates[index]?.actor.alive) {
        this.#isolates[index] = { actor: new Actor("isolate", this.newSkewMs()), env: this.newEnv() };
      }
      const { actor, env } = this.#isolates[index];
      this.loop.actor = actor;
      if (this.strikes("isolate crash", 0.3)) this.loop.after(this.random.between(0, 30), actor, () => actor.kill());
      actor.serve(() => work(this.product.default, env), respond);
    });
  }

  close() {
    this.d1.close();
    for (const { disk } of this.hosts.values()) disk.close();
  }
}
