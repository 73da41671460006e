import fc from "fast-check";
import { expect, test } from "vitest";
import { ALL_IDS, idOf, nameOf, poolOf, poolsOver, rangeOf } from "../../src/pools/ids.ts";
import { Packer } from "../../src/pools/packing.ts";

const RUNS = { seed: 7, numRuns: 200 };

test("ids are part of the stored format, and never change", () => {
  expect(["ada", 'a"\n', "é"].map(idOf)).toMatchInlineSnapshot(`
    [
      "SYDy2ada",
      "IhyWba\\"\\n",
      "ijTLPé",
    ]
  `);
});

test("a name comes back from its id, and lies in the range of exactly its own pool", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary", minLength: 1 }), fc.integer({ min: 1, max: 1024 }), (name, count) => {
      const id = idOf(name);
      expect(nameOf(id)).toBe(name);
      const holders = poolsOver(ALL_IDS, count).filter((pool) => id >= rangeOf(pool).from && id < rangeOf(pool).to);
      expect(holders).toEqual([poolOf(id, count)]);
    }),
    { ...RUNS, numRuns: 50 },
  );
});

test("similar names spread evenly over the pools", () => {
  const sizes = Array(8).fill(0);
  for (let index = 0; index < 16_000; index++) sizes[poolOf(idOf(`user-${index}`), 8).index]++;
  expect(Math.max(...sizes) / Math.min(...sizes)).toBeLessThan(1.15);
});

test("a packed state unpacks to itself", () => {
  const packer = new Packer(["token-bucket", "atMs,used"]);
  const integer = fc.oneof(fc.integer(), fc.maxSafeInteger());
  const time = fc.oneof(fc.nat({ max: 2e12 }), fc.constant(Infinity));
  const leaf = fc.oneof(
    integer,
    fc.bigInt(),
    fc.string(),
    fc.constantFrom("token-bucket", "#0", "12", 0.5, null, true),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(integer),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.array(fc.tuple(leaf, tie("value")), { maxLength: 3 }).map((entries) => new Map(entries)),
      fc.record({ atMs: time, used: tie("value"), wholeAtMs: time }, { requiredKeys: [], noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, (state) => void expect(packer.unpack(packer.pack(state, 1.8e12))).toEqual(state)),
    RUNS,
  );
  expect(packer.pack({ atMs: 1005, used: "token-bucket" }, 1000)).toBe('[1000,[1,5,"#0"]]');
});
