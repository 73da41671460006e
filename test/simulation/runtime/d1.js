import fs from "node:fs";
import { callService } from "./network.js";
import { Sqlite } from "./sqlite.js";

const MIGRATIONS = new URL("../../../src/platform/migrations/", import.meta.url);

/** Migrated once. Each seed works in a transaction, and `close` rolls it back. */
const database = new Sqlite();
database.script("PRAGMA foreign_keys = ON");
for (const name of fs.readdirSync(MIGRATIONS).sort())
  database.script(fs.readFileSync(new URL(name, MIGRATIONS), "utf8"));

function execute({ text, values }) {
  const results = database.query(text, values);
  return { success: true, results, meta: { changes: /^\s*SELECT/i.test(text) ? 0 : database.changes } };
}

export function openD1(world) {
  database.query("BEGIN");
  const send = (work) => callService(world, "D1", work);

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
    inspect: (text) => database.query(text),
    close: () => database.query("ROLLBACK"),
  };
}
