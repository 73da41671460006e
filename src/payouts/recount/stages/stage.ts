import type { Env } from "../../../platform/runtime/env.ts";
import type { RecountProgress } from "../../schemas.ts";
import { Counts, type Folder, type Output } from "../output.ts";
import type { Note } from "../records.ts";
import type { PlannedRun } from "../run.ts";

export interface TaskContext {
  env: Env;
  run: PlannedRun;
  output: Output;
}

/** One pass over a folder of work lines. Lines come in no set order, and the result must not depend on it. */
export interface Stage {
  input: Folder;
  shownAs: RecountProgress["stage"];
  /** The stage is left out unless an earlier one wrote this note. */
  needs?: Note;
  /** It makes D1 queries in proportion to its lines. */
  queries?: true;
  /**
   * Present if `reduce` needs all the lines of a key together. It is handed only some of them, settles what it can,
   * and returns a bounded number for each key. That is how a key with most of the day's lines still fits a task.
   */
  combine?(lines: string[], output: Output): string[];
  reduce(lines: string[], context: TaskContext): void | Promise<void>;
}

export const sumCounts = (lines: string[]): string[] => Counts.of(lines).toLines();

export const keyOf = (line: string): string => line.slice(0, line.indexOf(" "));
