// The lab's Worker, with a route that returns all that is stored. make.js runs it on a release's source.
import { inObject, objects } from "../e2e/support/lab-meter.js";
import lab from "../e2e/support/lab-worker.js";
import { dumpSql, stringify } from "./fixture.js";

export * from "../e2e/support/lab-worker.js";

/** Workflow instances that were created after POST /pause, and never ran. */
const workflows = [];

async function dumpObject({ storage }) {
  return {
    rows: [...storage.kv.list()],
    sql: await dumpSql((sql) => storage.sql.exec(sql).toArray()),
    alarmAtMs: await storage.getAlarm(),
  };
}

async function dump(env) {
  const stored = { nowMs: Date.now(), objects: [], r2: [], workflows };
  for (const record of objects.values()) {
    const content = await inObject(env, record, dumpObject);
    if (content.rows.length + content.sql.length > 0)
      stored.objects.push({ binding: record.binding, name: record.name, ...content });
  }
  for (const { key } of (await env.VIEW_LOG.list()).objects) {
    const file = await env.VIEW_LOG.get(key);
    stored.r2.push({ key, bytes: new Uint8Array(await file.arrayBuffer()), customMetadata: file.customMetadata });
  }
  return { ...stored, d1: await dumpSql(async (sql) => (await env.DB.prepare(sql).all()).results) };
}

/** Leaves work unfinished from now on: journals cannot write to D1 or R2, and Workflows do not run. */
function pause({ DB, VIEW_LOG, RECOUNTS }) {
  const { batch } = Object.getPrototypeOf(DB);
  const refuse = () => Promise.reject(new Error("Paused"));
  const inJournal = () => [...objects.values()].some(({ binding, inAlarm }) => binding === "JOURNALS" && inAlarm);
  Object.getPrototypeOf(DB).batch = function (statements) {
    return inJournal() ? refuse() : batch.call(this, statements);
  };
  Object.getPrototypeOf(VIEW_LOG).put = refuse;
  RECOUNTS.create = async (instance) => workflows.push(instance);
}

export default {
  async fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/dump")
      return dump(env)
        .then(stringify)
        .then(
          (text) => new Response(text),
          (error) => new Response(error.stack, { status: 500 }),
        );
    if (pathname !== "/pause") return lab.fetch(request, env, ctx);
    pause(env);
    return new Response();
  },
};
