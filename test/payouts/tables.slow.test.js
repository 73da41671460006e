import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { byKey, keyAfterAll } from "../../src/payouts/tables/keys.ts";
import { continueMerge, startMerge } from "../../src/payouts/tables/merge.ts";
import { findRow, openTables, readSlice, writeTable } from "../../src/payouts/tables/table.ts";
import { range, seeded } from "../support/synthetic.js";

const log = env.VIEW_LOG;
const SLICE_BYTES = 1500;

async function readAll(name, { after, upTo }) {
  const tables = await openTables(log, [name]);
  const all = [];
  for (let from = after; from; ) {
    const { rows, next } = await readSlice(log, tables, { after: from, upTo }, SLICE_BYTES);
    all.push(...rows.map(([key, [value]]) => [key, value.sort()]));
    from = next;
  }
  return all;
}

test.each([0, 1, 5, 40])(
  "%i tables merge into one that has each row once, in order, and reads by range",
  async (count) => {
    const random = seeded(count);
    const pick = (names) => names[Math.floor(random() * names.length)];
    const expected = new Map();
    const names = [];
    for (const table of range(count)) {
      const keys = range(random() * 30).map(() =>
        JSON.stringify([pick(["a", "ab", "é\n", "😀"]), `v${pick(range(60))}`]),
      );
      const rows = [...new Set(keys)].map((key) => [JSON.parse(key), [table]]);
      for (const key of new Set(keys)) expected.set(key, [...(expected.get(key) ?? []), table].sort());
      names.push(await writeTable(log, rows, { name: `${count}/in/${table}.json`, sliceBytes: SLICE_BYTES }));
    }
    let merge = startMerge(names, `${count}/out/`, `${count}/work/`);
    while (typeof merge !== "string") merge = await continueMerge(log, merge, SLICE_BYTES);
    const { objects } = await log.list({ prefix: `${count}/work/` });
    if (objects.length > 0) await log.delete(objects.map(({ key }) => key));

    const rows = Array.from(expected, ([key, tables]) => [JSON.parse(key), tables]).sort(byKey);
    expect(await readAll(merge, { after: [] })).toEqual(rows);
    expect(await readAll(merge, { after: ["a"], upTo: keyAfterAll("a") })).toEqual(
      rows.filter(([[first]]) => first === "a"),
    );
    expect(await findRow(log, merge, ["b"])).toBeUndefined();
    for (const [key, tables] of rows.slice(-1)) expect((await findRow(log, merge, key)).sort()).toEqual(tables);
  },
);
