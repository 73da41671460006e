// What a pool answers about the usage that it holds. Counts travel packed, and replies as JSON text.
import type { IdRange } from "../../pools/ids.ts";
import type { PackedMap } from "../../pools/map/packed-map.ts";
import { packCounts } from "./counts.ts";
import { listDay, listUnits, readAllTime, readDay } from "./records.ts";

export const USAGE_QUERIES = {
  allTime: (map: PackedMap, id: string) => packCounts(readAllTime(map, id)),
  /** The counts of each of these keys on its day, or null. */
  find: (map: PackedMap, wanted: [day: number, id: string][]) =>
    wanted.map(([day, id]) => readDay(map, day, id) ?? null),
  /** The first `most` rows of a day in a range of ids. */
  list(map: PackedMap, { day, range, most }: { day: number; range: IdRange; most: number }) {
    const rows: [id: string, counts: string][] = [];
    for (const row of listDay(map, day, range)) if (rows.push(row) === most) break;
    return rows;
  },
  units: (map: PackedMap, _: null) => listUnits(map),
};

export type UsageQueryName = keyof typeof USAGE_QUERIES;
export type UsageQueryInput<Name extends UsageQueryName> = Parameters<(typeof USAGE_QUERIES)[Name]>[1];
export type UsageQueryReply<Name extends UsageQueryName> = ReturnType<(typeof USAGE_QUERIES)[Name]>;

export const answerUsageQuery = (map: PackedMap, name: UsageQueryName, input: unknown): string =>
  JSON.stringify((USAGE_QUERIES[name] as (map: PackedMap, input: unknown) => unknown)(map, input));
