import { writeWorkFile } from "./work-files.ts";

/** The folders that stages write to. */
export type Folder =
  | "tokens"
  | "viewers"
  | "addresses"
  | "newcomers"
  | "audiences"
  | "candidates"
  | "pairs"
  | "links"
  | "overlaps"
  | "outcomes";

/** The key of a figure that belongs to the whole day. No percent-encoded video can have it. */
export const WHOLE_DAY = ":";

function entry<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

/** Sums by label and key. As lines they are `key label count`. */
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
    const byKey = entry(this.#byLabel, label, () => new Map<string, number>());
    byKey.set(key, (byKey.get(key) ?? 0) + count);
  }

  get(key: string, label: string): number {
    return this.#byLabel.get(label)?.get(key) ?? 0;
  }

  *[Symbol.iterator](): Generator<[key: string, label: string, count: number]> {
    for (const [label, byKey] of this.#byLabel) for (const [key, count] of byKey) yield [key, label, count];
  }

  toLines(): string[] {
    return Array.from(this, (fields) => fields.join(" "));
  }
}

/** What a task hands on. Its files are named after the task, so a task that runs again replaces them. */
export class Output {
  readonly #lines = new Map<Folder, string[]>();
  readonly #counts = new Map<Folder, Counts>();
  #part = 0;

  constructor(
    private readonly log: R2Bucket,
    private readonly runId: string,
    readonly taskId: string,
  ) {}

  /** A task gives a folder either lines or counts. */
  lines(folder: Folder): string[] {
    return entry(this.#lines, folder, () => []);
  }

  counts(folder: Folder): Counts {
    return entry(this.#counts, folder, () => new Counts());
  }

  /** Writes what has gathered, and starts afresh. */
  async flush(): Promise<void> {
    const name = `${this.taskId}.${this.#part++}`;
    const write = async (folder: Folder, lines: string[]): Promise<void> => {
      if (lines.length > 0) await writeWorkFile(this.log, this.runId, `${folder}/${name}`, lines, 0);
    };
    for (const [folder, lines] of this.#lines) await write(folder, lines.splice(0));
    for (const [folder, counts] of this.#counts) await write(folder, counts.toLines());
    this.#counts.clear();
  }
}
