// The product with a meter on everything that Cloudflare bills, and a clock that a test can move.
// The clock is years ahead, so that no alarm fires by itself: POST /lab/advance runs the ones that are due.
import product, * as classes from "../../../src/index.ts";

export * from "../../../src/index.ts";

const realNow = Date.now;
const clock = { baseMs: Date.parse("2040-03-10T10:00:00Z"), runningSinceMs: null };
Date.now = () => clock.baseMs + (clock.runningSinceMs === null ? 0 : realNow() - clock.runningSinceMs);

const emptyMeter = () => ({ objectCalls: 0, alarms: 0, commitRows: 0, otherRows: 0, d1Rows: 0, r2Puts: 0 });
let meter = emptyMeter();

/** Every object that has been woken, by id. */
const objects = new Map();

function wrap(target, method, around) {
  const original = target[method];
  target[method] = function (...values) {
    return around(() => original.apply(this, values), ...values);
  };
}

/** Meters one object's storage. Deleting everything is counted as deleting each row. */
function meterStorage({ storage }, record) {
  const count = (rows) => {
    meter.otherRows += rows;
  };
  wrap(storage.kv, "put", (run, key) => {
    meter[key === "state" && !record.inAlarm ? "commitRows" : "otherRows"]++;
    return run();
  });
  wrap(storage.kv, "delete", (run) => count(Number(run())));
  wrap(storage.sql, "exec", (run) => {
    const cursor = run();
    count(cursor.rowsWritten);
    return cursor;
  });
  wrap(storage, "setAlarm", (run, atMs) => {
    record.alarmAtMs = atMs;
    count(1);
    return run();
  });
  wrap(storage, "deleteAll", (run) => {
    record.alarmAtMs = null;
    count([...storage.kv.list()].length);
    return run();
  });
}

function metered(Base, binding) {
  class Metered extends Base {
    constructor(ctx, env) {
      const id = ctx.id.toString();
      if (!objects.has(id)) objects.set(id, { binding, id, alarmAtMs: null });
      meterStorage(ctx, objects.get(id));
      super(ctx, env);
    }

    async labAlarm() {
      const record = objects.get(this.ctx.id.toString());
      Object.assign(record, { alarmAtMs: null, inAlarm: true });
      meter.alarms++;
      await this.ctx.storage.deleteAlarm();
      await this.alarm();
      record.inAlarm = false;
    }

    async labStorage() {
      const { kv, sql } = this.ctx.storage;
      return { rows: [...kv.list()].length, bytes: sql.databaseSize, alarm: await this.ctx.storage.getAlarm() };
    }
  }
  for (const method of Object.getOwnPropertyNames(Base.prototype)) {
    if (method === "constructor" || method === "alarm") continue;
    wrap(Base.prototype, method, (run) => ++meter.objectCalls && run());
  }
  return Metered;
}

export const KeyObject = metered(classes.KeyObject, "KEYS");
export const VideoObject = metered(classes.VideoObject, "VIDEOS");
export const ShardObject = metered(classes.ShardObject, "SHARDS");
export const JournalObject = metered(classes.JournalObject, "JOURNALS");

let sinksMetered = false;
function meterSinks({ DB, VIEW_LOG }) {
  sinksMetered = true;
  wrap(Object.getPrototypeOf(DB), "batch", async (run) => {
    const results = await run();
    for (const { meta } of results) meter.d1Rows += meta.rows_written;
    return results;
  });
  wrap(Object.getPrototypeOf(VIEW_LOG), "put", (run) => ++meter.r2Puts && run());
}

const stubOf = (env, { binding, id }) => env[binding].get(env[binding].idFromString(id));

/** Runs the alarms that are due, the earliest stage of the pipeline first. */
async function runAlarms(env) {
  for (const binding of ["KEYS", "SHARDS", "VIDEOS", "JOURNALS"]) {
    for (const record of objects.values()) {
      while (record.binding === binding && (record.alarmAtMs ?? Infinity) <= Date.now())
        await stubOf(env, record).labAlarm();
    }
  }
}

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
  /** Reads the meter, and sets it back to zero. */
  meter() {
    const reading = meter;
    meter = emptyMeter();
    return reading;
  },
  async storage(env) {
    const found = [];
    for (const record of objects.values())
      found.push({ binding: record.binding, ...(await stubOf(env, record).labStorage()) });
    return found.filter(({ rows, alarm }) => rows > 0 || alarm !== null);
  },
};

export default {
  async fetch(request, env, ctx) {
    if (!sinksMetered) meterSinks(env);
    const action = /\/lab\/(\w+)$/.exec(request.url)?.[1];
    return action ? Response.json(await LAB[action](env, await request.json())) : product.fetch(request, env, ctx);
  },
};
