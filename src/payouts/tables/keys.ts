/** Names a row of a table, such as `[creator, video]`. It sorts before any longer key that starts with it. */
export type Key = string[];

/** Puts UTF-16 code units in the order of their code points. */
const rank = (unit: number): number => (unit < 0xd800 ? unit : unit < 0xe000 ? unit + 0x2000 : unit - 0x800);

/** Orders texts as SQLite does, so that rows from D1 and from tables can be merged. */
function compareTexts(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    const [unitA, unitB] = [a.charCodeAt(index), b.charCodeAt(index)];
    if (unitA !== unitB) return rank(unitA) - rank(unitB);
  }
  return a.length - b.length;
}

export function compareKeys(a: Key, b: Key): number {
  for (let index = 0; index < a.length && index < b.length; index++) {
    if (a[index] !== b[index]) return compareTexts(a[index] ?? "", b[index] ?? "");
  }
  return a.length - b.length;
}

export const byKey = ([a]: [Key, unknown], [b]: [Key, unknown]): number => compareKeys(a, b);

/** Sorts after every key that starts with `text`, and before all others that sort after those. */
export const keyAfterAll = (text: string): Key => [`${text}\0`];
