// The product with a meter on everything that Cloudflare bills, and a clock that a test can move.
// The clock is years ahead, so that no alarm fires by itself: POST /lab/advance runs the ones that are due.
import product, * as classes from "../../../src/index.ts";
import { inObject, metered, meterSinks, objects, readMeter, rowsIn, runAlarm } from "./lab-meter.js";

export * from "../../../src/index.ts";

const realNow = Date.now;
const clock = { baseMs: Date.parse("2040-03-10T10:00:00Z"), runningSinceMs: null };
Date.now = () => clock.baseMs + (clock.runningSinceMs === null ? 0 : realNow() - clock.runningSinceMs);

export const KeyObject = metered(classes.KeyObject, "KEYS");
export const VideoObject = metered(classes.VideoObject, "VIDEOS");
export const ShardObject = metered(classes.ShardObject, "SHARDS");
export const JournalObject = metered(classes.JournalObject, "JOURNALS");
export const ConfigCopyObject = metered(classes.ConfigCopyObject, "CONFIG_COPY");

/** Runs the alarms that are due, the earliest stage of the pipeline first. */
async function runAlarms(env) {
  for (const binding of ["KEYS", "SHARDS", "VIDEOS", "JOURNALS"]) {
    for (const record of objects.values()) {
      while (record.binding === binding && (record.alarmAtMs ?? Infinity) <= Date.now()) await runAlarm(env, record);
    }
  }
}

/** Bindings that each stand for an isolate, since the product keeps its caches by `env.KEYS`. */
let isolates = [];

const LAB = {
  /** Moves the clock by `ms`, stopping at each alarm on the way. */
  async advance(env, { ms }) {
    const endMs = Date.now() + ms;
    for (let atMs = Date.now(); ; ) {
      clock.baseMs += Math.max(0, atMs - Date.now());
      await runAlarms(env);
      if (atMs >= endMs) return null;
      atMs = [...objects.values()].reduce((first, { alarmAtMs }) => Math.min(first, alarmAtMs ?? first), endMs);
    }
  },
  /** Lets the clock run at the real pace, or stops it. */
  run(_, { running }) {
    Object.assign(clock, { baseMs: Date.now(), runningSinceMs: running ? realNow() : null });
    return null;
  },
  meter: readMeter,
  /** Sends later requests at random to one of `count` new isolates. */
  isolates(env, { count }) {
    const getByName = (...values) => env.KEYS.getByName(...values);
    isolates = Array.from({ length: count }, () => ({ ...env, KEYS: { getByName } }));
    return null;
  },
  /** The objects that store anything, but for the configuration's copies. */
  async storage(env) {
    const found = [];
    for (const record of objects.values()) {
      if (record.binding === "CONFIG_COPY") continue;
      const stored = await inObject(env, record, async ({ storage }) => ({
        rows: rowsIn(storage),
        bytes: storage.sql.databaseSize,
        alarm: await storage.getAlarm(),
      }));
      found.push({ binding: record.binding, name: record.name, ...stored });
    }
    return found.filter(({ rows, alarm }) => rows > 0 || alarm !== null);
  },
};

export default {
  async fetch(request, env, ctx) {
    if (isolates.length === 0) {
      isolates = [env];
      meterSinks(env);
    }
    const action = /\/lab\/(\w+)$/.exec(request.url)?.[1];
    if (action) return Response.json(await LAB[action](env, await request.json()));
    return product.fetch(request, isolates[Math.floor(Math.random() * isolates.length)], ctx);
  },
};
