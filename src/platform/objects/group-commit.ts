import { COMMIT_COMPANY, COMMIT_PATIENCE_MS } from "../bounds/objects.ts";

/** This many calls, each soon after the last, are the evidence that another is about to come. */
const BUSY_STREAK = 16;
const STREAK_GAP_MS = 250;
/** Calls that are further apart than this do not overlap. */
const QUIET_MS = 10;
/** After a call that found no company, this many write at once before one looks again. */
const LONE_WRITES = 7;

interface Group extends PromiseWithResolvers<void> {
  calls: number;
  lingering: boolean;
  timer: ReturnType<typeof setTimeout>;
}

/** Lets calls that overlap share one write, and reply after it. */
export class GroupCommit {
  #group: Group | undefined;
  #streak = 0;
  #lastCallMs = 0;
  #loneWrites = 0;

  /** A `patient` commit lingers for a few more calls while they come steadily, trading delay for rows written. */
  constructor(
    private readonly write: () => void,
    private readonly patient: boolean,
  ) {}

  /** The write that is about to happen, if any. */
  get pending(): Promise<void> | undefined {
    return this.#group?.promise;
  }

  /** Resolves after the next write. A call that has no company to expect writes at once, and gets no promise. */
  join(): Promise<void> | undefined {
    const nowMs = Date.now();
    const gapMs = nowMs - this.#lastCallMs;
    this.#streak = gapMs <= STREAK_GAP_MS ? this.#streak + 1 : 0;
    this.#lastCallMs = nowMs;
    const busy = this.patient && this.#streak >= BUSY_STREAK;
    if (!busy && !this.#group && (gapMs > QUIET_MS || this.#loneWrites-- > 0)) {
      this.write();
      return undefined;
    }

    this.#group ??= {
      ...Promise.withResolvers<void>(),
      calls: 0,
      lingering: busy,
      timer: this.#commitAfter(busy ? COMMIT_PATIENCE_MS : 0),
    };
    const group = this.#group;
    if (++group.calls === COMMIT_COMPANY && group.lingering) {
      clearTimeout(group.timer);
      group.timer = this.#commitAfter(0);
    }
    return group.promise;
  }

  /** A delay of 0 still lets in the calls that are already queued. */
  #commitAfter(delayMs: number): ReturnType<typeof setTimeout> {
    return setTimeout(() => {
      const group = this.#group;
      this.#group = undefined;
      const wasAlone = group?.calls === 1;
      this.#loneWrites = wasAlone ? LONE_WRITES : 0;
      if (wasAlone && group.lingering) this.#streak = 0;
      try {
        this.write();
        group?.resolve();
      } catch (error) {
        group?.reject(error);
      }
    }, delayMs);
  }
}
