import { isObject } from "./merge-patch.ts";

/** Members of these are named after callers and keys, which the history must not hold. */
const KEYED_BY_CALLER = /^counters$|^policies\..+\.overrides$/s;

/** The dotted paths at which two documents differ. An array counts as one setting. */
export function changedSettings(before: unknown, after: unknown, path = ""): string[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  if (!isObject(before) || !isObject(after) || KEYED_BY_CALLER.test(path)) return [path];
  return Object.keys({ ...before, ...after }).flatMap((name) =>
    changedSettings(before[name], after[name], path ? `${path}.${name}` : name),
  );
}
