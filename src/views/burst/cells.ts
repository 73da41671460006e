import { MAX_SOURCES_PER_SECOND } from "../../platform/bounds/bursts.ts";
import type { Source } from "../hold-scope.ts";

/** Views that arrived in one second, from one source, for plays of one day. */
export interface Cell extends Source {
  second: number;
  day: string;
  views: number;
}

/** Counts of views, by second and then by day and source. It is what a shard sends home. */
export type Cells = Map<number, Map<string, number>>;

const keyOf = (day: string, { network, prefix }: Source): string => `${day} ${network} ${prefix}`;

function parseKey(key: string): Source & { day: string } {
  const [day = "", network = "", prefix = ""] = key.split(" ");
  return { day, network, prefix };
}

export function addTo<Key>(counts: Map<Key, number>, key: Key, amount: number): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

const withoutPrefix = (key: string): string => key.slice(0, key.lastIndexOf(" ") + 1);
const withoutNetwork = (key: string): string => `${key.slice(0, key.indexOf(" "))}  `;

/** Keeps the `kept` largest counts as they are, and files the others under `coarser` keys. */
function pool(counts: Map<string, number>, kept: number, coarser: (key: string) => string): Map<string, number> {
  const pooled = new Map<string, number>();
  for (const [rank, [key, views]] of [...counts].sort((a, b) => b[1] - a[1]).entries()) {
    addTo(pooled, rank < kept ? key : coarser(key), views);
  }
  return pooled;
}

/** Bounds a second's counts, and loses no view: small prefixes join their network, then small networks join each other. */
function bounded(counts: Map<string, number>): Map<string, number> {
  if (counts.size <= MAX_SOURCES_PER_SECOND) return counts;
  const byNetwork = pool(counts, MAX_SOURCES_PER_SECOND / 4, withoutPrefix);
  return pool(byNetwork, MAX_SOURCES_PER_SECOND, withoutNetwork);
}

export function addCell(cells: Cells, cell: Cell): void {
  const counts = cells.get(cell.second) ?? new Map<string, number>();
  addTo(counts, keyOf(cell.day, cell), cell.views);
  cells.set(cell.second, counts.size > 2 * MAX_SOURCES_PER_SECOND ? bounded(counts) : counts);
}

export function listCells(cells: Cells): Cell[] {
  return [...cells].flatMap(([second, counts]) =>
    [...bounded(counts)].map(([key, views]) => ({ second, ...parseKey(key), views })),
  );
}

export function countCells(cells: Cells): number {
  let count = 0;
  for (const counts of cells.values()) count += counts.size;
  return count;
}

export const viewsIn = (cells: Cell[]): number => cells.reduce((sum, { views }) => sum + views, 0);

export interface Group {
  name: string;
  cells: Cell[];
  views: number;
}

/** Groups cells by network or by prefix, leaving out those for which it is unknown. */
export function largestFirst(cells: Cell[], by: keyof Source): Group[] {
  const groups = [...Map.groupBy(cells, (cell) => cell[by])].filter(([name]) => name !== "");
  return groups.map(([name, some]) => ({ name, cells: some, views: viewsIn(some) })).sort((a, b) => b.views - a.views);
}
