import fc from "fast-check";
import { expect, test } from "vitest";
import { changes, merge, mergePatch } from "../../src/browser/dashboard/config/merge.ts";
import { mergePatch as applyPatch } from "../../src/config/merge-patch.ts";

/** The merged value with mine kept in each conflict, and where the conflicts were. */
function merged(base, mine, theirs) {
  const conflicts = [];
  const value = merge(base, mine, theirs, (conflict) => {
    conflicts.push(conflict.path.join("."));
    return conflict.mine;
  });
  return { value, conflicts };
}

const limit = (limit, window = "1m") => ({ limit, window });
const site = (host, ...paths) => ({ host, rules: paths.map((path) => ({ path })) });

test.for([
  ["different members", { a: 1, b: 1 }, { a: 2, b: 1 }, { a: 1, b: 3 }, { a: 2, b: 3 }],
  ["a removal and an addition", { a: 1 }, {}, { a: 1, constructor: 2 }, { constructor: 2 }],
  ["one block list", ["a", "b"], ["b", "c"], ["a", "b", "d"], ["b", "c", "d"]],
  [
    "two sites",
    [site("a"), site("b")],
    [site("b", "/x")],
    [site("a"), site("b", "/y"), site("c")],
    [site("b", "/x", "/y"), site("c")],
  ],
  ["one limit's figures", [limit(1)], [limit(2)], [limit(1, "1h")], [limit(2, "1h")]],
  [
    "rates of one day",
    [],
    [{ from: "2027-01-01", creator: "a" }],
    [{ from: "2027-01-01" }],
    [{ from: "2027-01-01", creator: "a" }, { from: "2027-01-01" }],
  ],
])("edits to %s are both kept", ([, base, mine, theirs, value]) => {
  expect(merged(base, mine, theirs)).toEqual({ value, conflicts: [] });
});

test.for([
  ["one figure", { a: { b: 1 } }, { a: { b: 2 } }, { a: { b: 3 } }, "a.b"],
  ["a policy that the other deleted", { p: { a: 1 } }, { p: { a: 2 } }, {}, "p"],
  ["one new name", {}, { p: { a: 1 } }, { p: { b: 1 } }, "p"],
  ["limits, when one was removed", { l: [limit(1), limit(2)] }, { l: [limit(2)] }, { l: [limit(5), limit(2)] }, "l"],
])("edits to %s conflict", ([, base, mine, theirs, path]) => {
  expect(merged(base, mine, theirs)).toEqual({ value: mine, conflicts: [path] });
});

const { document } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(3), { maxLength: 3 }), tie("document")),
  document: fc.dictionary(fc.constantFrom("a", "b", "toString"), tie("value"), { noNullPrototype: true }),
}));

test("the server turns one version into another by the patch between them, and only equal ones have no changes", () => {
  const property = fc.property(document, document, (before, after) => {
    const patch = mergePatch(before, after);
    expect(applyPatch(before, patch)).toEqual(after);
    expect(changes(before, after).length === 0).toBe(Object.keys(patch).length === 0);
  });
  fc.assert(property, { seed: 1 });
});
