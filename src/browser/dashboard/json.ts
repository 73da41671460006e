// Reads and changes JSON values by path, without changing them in place.

export type Path = (string | number)[];

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Only own members count, since users choose names such as "constructor". */
export const member = (value: unknown, name: string | number): unknown =>
  typeof value === "object" && value !== null && Object.hasOwn(value, name) ? Reflect.get(value, name) : undefined;

export const valueAt = (root: unknown, path: Path): unknown => path.reduce(member, root);

/** A copy of `root` with `value` at `path`. `undefined` removes an object's member. */
export function withValue<Root>(root: Root, [name, ...rest]: Path, value: unknown): Root {
  if (name === undefined) return value as Root;
  const changed = withValue(member(root, name), rest, value);
  if (Array.isArray(root)) return root.with(Number(name), changed) as Root;
  const members = Object.entries({ ...root, [name]: changed });
  return Object.fromEntries(members.filter(([, each]) => each !== undefined)) as Root;
}

/** The names in any of some objects, each once. */
export const namesIn = (...objects: object[]): string[] => [...new Set(objects.flatMap(Object.keys))];

export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isSame(item, b[index]));
  return isObject(a) && isObject(b) && namesIn(a, b).every((name) => isSame(member(a, name), member(b, name)));
}
