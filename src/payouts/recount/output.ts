import { Counts } from "./lines/counts.ts";
import { writeWorkFile } from "./work-files.ts";

/** The folders that hold sums. */
type CountFolder = "excess" | "addresses" | "outcomes";
/** Each of the others holds one kind of line, whose codec is in `lines/`. */
type LineFolder = "tokens" | "viewers" | "accounts" | "audiences" | "suspects" | "sample";
export type Folder = CountFolder | LineFolder;

/** What a task hands on. Its files are named after the task, so a task that runs again replaces them. */
export class Output {
  readonly lines: Record<LineFolder, string[]> = {
    tokens: [],
    viewers: [],
    accounts: [],
    audiences: [],
    suspects: [],
    sample: [],
  };
  readonly counts: Record<CountFolder, Counts> = {
    excess: new Counts(),
    addresses: new Counts(),
    outcomes: new Counts(),
  };
  #part = 0;

  constructor(
    private readonly log: R2Bucket,
    private readonly runId: string,
    readonly taskId: string,
  ) {}

  /** Writes what has gathered, and starts afresh. */
  async flush(): Promise<void> {
    const name = `${this.taskId}.${this.#part++}`;
    const write = async (folder: string, lines: string[]): Promise<void> => {
      if (lines.length > 0) await writeWorkFile(this.log, this.runId, `${folder}/${name}`, lines, 0);
    };
    for (const [folder, lines] of Object.entries(this.lines)) await write(folder, lines.splice(0));
    for (const [folder, counts] of Object.entries(this.counts)) await write(folder, counts.take());
  }
}
