// Counts, inside workerd, everything that Cloudflare bills. Locally the Worker and all its objects share one isolate.
import { DurableObject } from "cloudflare:workers";

/** Assumed: a call keeps its object awake this long, most of it for the write to be replicated. */
const AWAKE_FOR_A_CALL_MS = 10;

const emptyMeter = () => ({
  objectCalls: 0,
  configCalls: 0,
  alarms: 0,
  /** Rows that objects wrote to answer calls, and then those of alarms, `setAlarm` and deletions. */
  commitRows: 0,
  otherRows: 0,
  awakeMs: 0,
  d1Queries: 0,
  d1Rows: 0,
  r2Puts: 0,
});
let meter = emptyMeter();

/** Reads the meter, and sets it back to zero. */
export function readMeter() {
  const reading = meter;
  meter = emptyMeter();
  return reading;
}

/** Every object that has been woken, by id. */
export const objects = new Map();

function wrap(target, method, around) {
  const original = target[method];
  target[method] = function (...values) {
    return around(() => original.apply(this, values), ...values);
  };
}

const OWN_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND substr(name, 1, 1) != '_'";

export function rowsIn({ kv, sql }) {
  let rows = 0;
  for (const _ of kv.list()) rows++;
  for (const { name } of sql.exec(OWN_TABLES).toArray())
    rows += sql.exec(`SELECT count(*) AS n FROM "${name}"`).one().n;
  return rows;
}

/** Deleting everything is counted as deleting each row. */
function meterStorage(storage, record) {
  const written = (rows) => {
    meter[record.inAlarm || record.binding === "JOURNALS" ? "otherRows" : "commitRows"] += rows;
  };
  wrap(storage.kv, "put", (run) => written(1) ?? run());
  wrap(storage.kv, "delete", (run) => {
    const deleted = run();
    meter.otherRows += Number(deleted);
    return deleted;
  });
  wrap(storage.sql, "exec", (run) => {
    const cursor = run();
    written(cursor.rowsWritten);
    return cursor;
  });
  wrap(storage, "setAlarm", (run, atMs) => {
    record.alarmAtMs = atMs;
    meter.otherRows++;
    return run();
  });
  wrap(storage, "deleteAlarm", (run) => {
    record.alarmAtMs = null;
    return run();
  });
  wrap(storage, "deleteAll", (run) => {
    record.alarmAtMs = null;
    meter.otherRows += rowsIn(storage);
    return run();
  });
}

/** Of the calls that an object gets at random within a second, some overlap. This adds the expected rest. */
function wake(record) {
  const second = Math.floor(Date.now() / 1000);
  if (record.second !== second) Object.assign(record, { second, callsInSecond: 0 });
  meter.awakeMs += AWAKE_FOR_A_CALL_MS * (1 - AWAKE_FOR_A_CALL_MS / 1000) ** record.callsInSecond++;
}

function* methodsOf(Class) {
  for (let each = Class; each !== DurableObject; each = Object.getPrototypeOf(each)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(each.prototype))) {
      if (typeof value === "function" && name !== "constructor" && name !== "alarm") yield name;
    }
  }
}

/** What `inObject` is about to run. Functions cannot be sent, so they wait here. */
const visits = new Map();

/** Runs `work(ctx, instance)` inside an object, unmetered. */
export async function inObject(env, { binding, id }, work) {
  const ticket = crypto.randomUUID();
  const visit = { work };
  visits.set(ticket, visit);
  await env[binding].get(env[binding].idFromString(id)).labVisit(ticket);
  visits.delete(ticket);
  return visit.result;
}

export const runAlarm = (env, record) =>
  inObject(env, record, async ({ storage }, instance) => {
    meter.alarms++;
    wake(record);
    record.inAlarm = true;
    await storage.deleteAlarm();
    await instance.alarm();
    record.inAlarm = false;
  });

export function metered(Base, binding) {
  class Metered extends Base {
    constructor(ctx, env) {
      const id = ctx.id.toString();
      if (!objects.has(id)) objects.set(id, { binding, id, name: ctx.id.name, alarmAtMs: null });
      meterStorage(ctx.storage, objects.get(id));
      super(ctx, env);
    }

    async labVisit(ticket) {
      const visit = visits.get(ticket);
      visit.result = await visit.work(this.ctx, this);
    }
  }
  for (const method of methodsOf(Base)) {
    Metered.prototype[method] = function (...values) {
      meter[binding === "CONFIG_COPY" ? "configCalls" : "objectCalls"]++;
      wake(objects.get(this.ctx.id.toString()));
      return Base.prototype[method].apply(this, values);
    };
  }
  return Metered;
}

/** A list is billed like a put. */
export function meterSinks({ DB, VIEW_LOG }) {
  async function query(run) {
    meter.d1Queries++;
    const reply = await run();
    for (const result of [reply].flat()) meter.d1Rows += result?.meta?.rows_written ?? 0;
    return reply;
  }
  wrap(Object.getPrototypeOf(DB), "batch", query);
  for (const method of ["run", "all", "first", "raw"])
    wrap(Object.getPrototypeOf(DB.prepare("SELECT 1")), method, query);
  for (const method of ["put", "list"]) wrap(Object.getPrototypeOf(VIEW_LOG), method, (run) => ++meter.r2Puts && run());
}
