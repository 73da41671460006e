/** A server logs a request when it ends, so lines are out of order by as long as the slowest request takes. */
const SORTED_LINES = 50_000;

/** Passes items on in the order of their times, looking at least `SORTED_LINES` ahead. Time never runs backwards. */
export class Sorter<Item extends { atMs: number }> {
  #waiting: Item[] = [];
  firstMs: number | undefined;
  lastMs: number | undefined;
  /** Items that came too late to be put in their place, and were passed on at a later time. */
  late = 0;

  constructor(private readonly pass: (item: Item, nowMs: number) => void) {}

  add(item: Item): void {
    if (this.#waiting.push(item) === 2 * SORTED_LINES) this.flush(SORTED_LINES);
  }

  /** Passes on the earliest `count` items, by default all. */
  flush(count = this.#waiting.length): void {
    for (const item of this.#waiting.sort((a, b) => a.atMs - b.atMs).splice(0, count)) {
      this.firstMs ??= item.atMs;
      this.lastMs = Math.max(this.lastMs ?? 0, item.atMs);
      if (item.atMs < this.lastMs) this.late++;
      this.pass(item, this.lastMs);
    }
  }
}
