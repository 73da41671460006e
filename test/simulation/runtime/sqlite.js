import initSqlJs from "sql.js";

const { Database } = await initSqlJs();

/** Cloudflare's limit, which local workerd and SQLite itself would let a statement pass. */
const MAX_BOUND_VALUES = 100;

/** An in-memory database that prepares each statement once. */
export class Sqlite {
  #database = new Database();
  #statements = new Map();

  constructor() {
    this.script("PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY; PRAGMA locking_mode = EXCLUSIVE");
  }

  script(text) {
    this.#database.exec(text);
  }

  query(text, values = []) {
    if (values.length > MAX_BOUND_VALUES) throw new RangeError(`${values.length} bound values`);
    if (values.includes(undefined)) throw new TypeError(`undefined is bound to: ${text}`);
    if (!this.#statements.has(text)) this.#statements.set(text, this.#database.prepare(text));
    const statement = this.#statements.get(text);
    const rows = [];
    try {
      if (values.length > 0)
        statement.bind(values.map((value) => (typeof value === "boolean" ? Number(value) : value)));
      while (statement.step()) rows.push(statement.getAsObject());
    } finally {
      statement.reset();
    }
    return rows;
  }

  atomically(work) {
    this.query("SAVEPOINT atomically");
    try {
      return work();
    } catch (error) {
      this.query("ROLLBACK TO atomically");
      throw error;
    } finally {
      this.query("RELEASE atomically");
    }
  }

  close() {
    this.#database.close();
  }
}
