import fs from "node:fs";
import { callService } from "./network.js";
import { Sqlite } from "./sqlite.js";

const MIGRATIONS = new URL("../../../src/platform/migrations/", import.meta.url);

/** A database with every migration applied: a new one, or the one that a release left in `fixture`. */
function migrated(fixture) {
  const database = new Sqlite();
  for (const [text, ...values] of fixture?.d1 ?? []) database.query(text, values);
  database.script("PRAGMA foreign_keys = ON");
  for (const name of fs.readdirSync(MIGRATIONS).sort()) {
    if (!fixture?.migrations.includes(name)) database.script(fs.readFileSync(new URL(name, MIGRATIONS), "utf8"));
  }
  return database;
}

/** Each is migrated once. A seed works in a transaction, and `close` rolls it back. */
const databases = new Map();

export function openD1(world) {
  if (!databases.has(world.fixture)) databases.set(world.fixture, migrated(world.fixture));
  const database = databases.get(world.fixture);
  database.query("BEGIN");
  const send = (work) => callService(world, "D1", work);

  function execute({ text, values }) {
    const results = database.query(text, values);
    if (/^\s*SELECT/i.test(text)) return { success: true, results, meta: { changes: 0 } };
    const [meta] = database.query("SELECT changes() AS changes, last_insert_rowid() AS last_row_id");
    return { success: true, results, meta };
  }

  function statement(text, values) {
    const all = () => send(() => execute({ text, values }));
    const raw = async () => (await all()).results.map(Object.values);
    async function first(column) {
      const [row = null] = (await all()).results;
      return row && column ? row[column] : row;
    }
    return { text, values, bind: (...bound) => statement(text, bound), all, run: all, first, raw };
  }

  return {
    binding: {
      prepare: (text) => statement(text, []),
      batch: (statements) => send(() => database.atomically(() => statements.map(execute))),
    },
    close: () => database.query("ROLLBACK"),
  };
}
