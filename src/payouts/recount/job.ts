// A run is a tree of jobs. A task does work in one step. Any other job plans, in one step, the jobs below it.
import type { DayLog } from "../cases/files.ts";
import type { StageName } from "./stages/index.ts";
import type { Slice } from "./work-files.ts";

interface Planned {
  /** Unique in its run. It names the job's step and its output files. */
  id: string;
  /** At least the subrequests that a task makes. For any other job, an estimate with all that is below it. */
  cost: number;
}

/** A stage's lines in a folder, after `round` rounds of splitting. */
export interface Shuffle {
  stage: StageName;
  folder: string;
  round: number;
}

export type Task = Planned &
  (
    | { kind: "read"; page: number; from: number; to: number }
    | { kind: "split"; shuffle: Shuffle; slice: Slice; into: string }
    | { kind: "reduce"; shuffle: Shuffle; slice: Slice }
    | { kind: "search"; days: DayLog[] }
  );

export type Plan = Planned &
  (
    | { kind: "page"; page: number }
    | { kind: "stage"; shuffle: Shuffle }
    | { kind: "oversize"; shuffle: Shuffle; buckets: Slice["buckets"] }
  );

/** Takes an earlier day of the run's week from its pages of segments to its sample. */
type EarlierDay = Planned & { kind: "day"; log: DayLog; pages: Job[] };

export type Job = Task | Plan | EarlierDay;

export const isTask = (job: Job): job is Task => ["read", "split", "reduce", "search"].includes(job.kind);
