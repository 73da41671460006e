/** Where a view came from, as the burst checker tells views apart. An empty text means unknown. */
export interface Source {
  /** `AS` and the autonomous system number or, without one, the prefix. */
  network: string;
  prefix: string;
}

export function sourceOf(view: { network?: number; prefix?: string; trusted?: true }): Source {
  if (view.trusted) return { network: "", prefix: "" };
  const prefix = view.prefix ?? "";
  return { network: view.network === undefined ? prefix : `AS${view.network}`, prefix };
}

/** The views of one video that a hold covers. Times are the Unix seconds in which reports arrived, inclusive. */
export interface HoldScope {
  network: string;
  /** The prefixes that are covered from `fromSecond`. */
  prefixes: string[];
  fromSecond: number;
  /** From when the whole network is covered, if it is. */
  wideFromSecond: number | null;
  /** Null while the burst goes on. */
  untilSecond: number | null;
}

/** The burst checker and the recount both ask this. Where two holds cover a view, the one opened first has it. */
export function covers(scope: HoldScope, source: Source, second: number): boolean {
  if (source.network !== scope.network || second < scope.fromSecond) return false;
  if (scope.untilSecond !== null && second > scope.untilSecond) return false;
  return (scope.wideFromSecond !== null && second >= scope.wideFromSecond) || scope.prefixes.includes(source.prefix);
}
