// A carrier's customers are spread over its prefixes. A farm is usually not.
import { type Cell, largestFirst, viewsIn } from "./cells.ts";

/** A prefix with this part of its network's views stands out from them. */
const HEAVY_PREFIX_PART = 0.2;
/** So do this many prefixes, if they have `FEW_PREFIXES_PART` between them. */
const FEW_PREFIXES = 8;
const FEW_PREFIXES_PART = 2 / 3;

/** The prefixes that stand out from one network's views. */
export function heavyPrefixes(cells: Cell[]): string[] {
  const least = HEAVY_PREFIX_PART * viewsIn(cells);
  return largestFirst(cells, "prefix").flatMap(({ name, views }) => (views >= least ? [name] : []));
}

export function isSpread(cells: Cell[]): boolean {
  const few = largestFirst(cells, "prefix").slice(0, FEW_PREFIXES);
  const fewViews = viewsIn(few.flatMap((prefix) => prefix.cells));
  return heavyPrefixes(cells).length === 0 && fewViews < FEW_PREFIXES_PART * viewsIn(cells);
}
