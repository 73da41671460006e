import type { RecountInputs, RuleSettings } from "../schemas.ts";
import type { Job } from "./job.ts";

/** How finely a run cuts its work. The result does not depend on it. */
export interface Sizes {
  taskBytes: number;
  taskFiles: number;
  instanceSubrequests: number;
}

/** What is settled when a run is asked for. */
export interface Run {
  /** Versions this, the jobs and the work files, since an instance can outlive a deploy. */
  format: 1;
  id: string;
  /** Higher for a run that was asked for later. */
  number: number;
  day: string;
  final: boolean;
  rules: RuleSettings;
  /** On offer to a day that has no rate yet. */
  microsPerView: number | null;
  currency: string;
  sizes: Sizes;
  /** The run has nothing to do if the log still has this digest. */
  unlessLogDigest?: string;
}

/** A run that has fixed what it reads besides the log. */
export interface PlannedRun extends Run, Pick<RecountInputs, "ownersRevision"> {
  findingsKey: string;
}

/** An instance is a whole run, or a child that does some jobs of one. */
export type InstanceParams = { run: Run } | { run: PlannedRun; instance: string; jobs: Job[] };

/** What a run needs of a Workflow. `work` may run more than once, and its result is kept as JSON under its name. */
export interface Steps {
  do<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
  sleep(name: string, ms: number): Promise<void>;
}
