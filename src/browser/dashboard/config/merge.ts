// Compares and merges versions of the configuration.
import { isObject, isSame, member, namesIn, type Path } from "../json.ts";

/** A setting that two people changed to different values. `undefined` means that it was removed. */
export interface Conflict {
  path: Path;
  mine: unknown;
  theirs: unknown;
}

export interface Change {
  path: Path;
  before: unknown;
  after: unknown;
}

/** What tells a list's item from the others: an entry's own text, a site's host, a rule's name or a rate's scope. */
function itemName(item: unknown): string | undefined {
  if (!isObject(item)) return String(item);
  const { host, name, path, methods, from, creator, country } = item;
  if (path) return String(name ?? [path, methods].join(" ").trim());
  return [host, from, creator, country].filter(Boolean).join(" ") || undefined;
}

/** The members of objects by name, or the items of lists. It is `undefined` if the values cannot be lined up. */
function partsOf(...values: unknown[]): Map<string, unknown>[] | undefined {
  if (values.every(isObject)) return values.map((value) => new Map(Object.entries(value)));
  if (!values.every(Array.isArray)) return undefined;
  const named = values.map((list) => new Map(list.map((item) => [itemName(item) ?? "", item])));
  if (named.every((items, index) => !items.has("") && items.size === values[index]?.length)) return named;
  // Items with no names of their own, such as limits, line up by position while none is added or removed.
  if (values.some(({ length }) => length !== values[0]?.length)) return undefined;
  return values.map((list) => new Map(list.map((item, index) => [`#${index + 1}`, item])));
}

const keysOf = (...maps: Map<string, unknown>[]): string[] => [...new Set(maps.flatMap((map) => [...map.keys()]))];

/** Keeps what each of two people changed since `base`. Where they disagree, `choose` gives the value. */
export function merge<Value>(
  base: Value,
  mine: Value,
  theirs: Value,
  choose: (conflict: Conflict) => unknown,
  path: Path = [],
): Value {
  if (isSame(mine, base) || isSame(mine, theirs)) return theirs;
  if (isSame(theirs, base)) return mine;
  const [baseParts, myParts, theirParts] = partsOf(base, mine, theirs) ?? [];
  if (!baseParts || !myParts || !theirParts) return choose({ path, mine, theirs }) as Value;

  const iKeptTheOrder = isSame(keysOf(myParts), keysOf(baseParts));
  const merged = (iKeptTheOrder ? keysOf(theirParts, myParts) : keysOf(myParts, theirParts))
    .map((name) => [name, merge(baseParts.get(name), myParts.get(name), theirParts.get(name), choose, [...path, name])])
    .filter(([, value]) => value !== undefined);
  return Array.isArray(mine) ? (merged.map(([, value]) => value) as Value) : Object.fromEntries(merged);
}

/** The smallest parts that differ. */
export function changes(before: unknown, after: unknown, path: Path = []): Change[] {
  if (isSame(before, after)) return [];
  const [oldParts, newParts] = partsOf(before, after) ?? [];
  const inner =
    oldParts && newParts
      ? keysOf(oldParts, newParts).flatMap((name) => changes(oldParts.get(name), newParts.get(name), [...path, name]))
      : [];
  // A list whose items only changed places has no differing part.
  return inner.length > 0 ? inner : [{ path, before, after }];
}

/** The RFC 7396 merge patch that turns `before` into `after`. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const changed = namesIn(before, after).filter((name) => !isSame(member(before, name), member(after, name)));
  return Object.fromEntries(changed.map((name) => [name, mergePatch(member(before, name), member(after, name))]));
}
