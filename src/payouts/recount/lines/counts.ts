// The lines that are sums, `key label count`, and what their keys and labels hold.
import type { Count } from "../results-store.ts";
import type { Codec } from "./codec.ts";

/** Sums by key and label. */
export class Counts {
  readonly #byLabel = new Map<string, Map<string, number>>();

  static of(lines: string[]): Counts {
    const counts = new Counts();
    for (const line of lines) {
      const [key = "", label = "", count] = line.split(" ");
      counts.add(key, label, Number(count));
    }
    return counts;
  }

  add(key: string, label: string, count = 1): void {
    if (count === 0) return;
    let byKey = this.#byLabel.get(label);
    if (!byKey) {
      byKey = new Map();
      this.#byLabel.set(label, byKey);
    }
    byKey.set(key, (byKey.get(key) ?? 0) + count);
  }

  get(key: string, label: string): number {
    return this.#byLabel.get(label)?.get(key) ?? 0;
  }

  *[Symbol.iterator](): Generator<[key: string, label: string, count: number]> {
    for (const [label, byKey] of this.#byLabel) for (const [key, count] of byKey) yield [key, label, count];
  }

  /** Returns the sums as lines, and forgets them. */
  take(): string[] {
    const lines = Array.from(this, (fields) => fields.join(" "));
    this.#byLabel.clear();
    return lines;
  }
}

export const sumCounts = (lines: string[]): string[] => Counts.of(lines).take();

type Result = Omit<Count, "video" | "views">;

/** The label of a video's views in the folder `outcomes`. An outcome by itself is a label too. */
export const resultLabel = {
  encode: ({ outcome, country = "", caseId = "", withheld }: Pick<Result, "outcome"> & Partial<Result>): string =>
    country || caseId ? `${outcome}:${country}:${caseId}:${withheld ? "w" : ""}` : outcome,
  decode(label) {
    const [outcome = "", country = "", caseId = "", withheld] = label.split(":");
    return { outcome, country, caseId, withheld: withheld === "w" };
  },
} satisfies Codec<Result>;

/** The key of the views that one viewer, or one address, gave a video in a clock hour. */
export const hourKey: Codec<{ source: string; hour: number; video: string }> = {
  encode: ({ source, hour, video }) => `${source}:${hour}:${video}`,
  decode(key) {
    const [source = "", hour, video = ""] = key.split(":");
    return { source, hour: Number(hour), video };
  },
};
