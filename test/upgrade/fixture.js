// The form of a fixture: JSON, in which the values that JSON lacks are tagged. It is read in workerd and in Node.

const typedArray = (Type) => ({
  is: (value) => value instanceof Type,
  pack: ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength).toBase64(),
  unpack: (text) => new Type(Uint8Array.fromBase64(text).buffer),
});

const TAGS = {
  Map: { is: (value) => value instanceof Map, pack: (map) => [...map], unpack: (entries) => new Map(entries) },
  Set: { is: (value) => value instanceof Set, pack: (set) => [...set], unpack: (items) => new Set(items) },
  Number: { is: (value) => typeof value === "number" && !Number.isFinite(value), pack: String, unpack: Number },
  BigInt: { is: (value) => typeof value === "bigint", pack: String, unpack: BigInt },
  Uint8Array: typedArray(Uint8Array),
  Float64Array: typedArray(Float64Array),
};

export const stringify = (fixture) =>
  JSON.stringify(fixture, (_, value) => {
    const tag = Object.keys(TAGS).find((name) => TAGS[name].is(value));
    if (tag) return { $: tag, packed: TAGS[tag].pack(value) };
    if (value && typeof value === "object" && ![Object, Array].includes(value.constructor))
      throw new Error(`A fixture has no tag for ${value.constructor.name}`);
    return value;
  });

export const parse = (text) => JSON.parse(text, (_, value) => (value?.$ ? TAGS[value.$].unpack(value.packed) : value));

/** The statements, each `[sql, ...values]`, that rebuild a database. Triggers come after the rows, so that none fires. */
export async function dumpSql(query) {
  const schema = await query(
    "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB '_cf_*' AND name NOT GLOB '__*' AND name NOT GLOB 'sqlite_*'",
  );
  const statements = [];
  for (const { name, sql } of schema.filter(({ type }) => type === "table")) {
    statements.push([sql]);
    // This leaves out generated columns.
    const columns = (await query(`PRAGMA table_info("${name}")`)).map((column) => `"${column.name}"`);
    for (const row of await query(`SELECT ${columns} FROM "${name}"`)) {
      const values = Object.values(row);
      statements.push([`INSERT INTO "${name}" VALUES (${values.map(() => "?")})`, ...values]);
    }
  }
  return [...statements, ...schema.filter(({ type }) => type !== "table").map(({ sql }) => [sql])];
}
