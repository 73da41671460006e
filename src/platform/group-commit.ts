import { COMMIT_COMPANY, COMMIT_PATIENCE_MS } from "./bounds.ts";

/** This many calls, each soon after the last, are the evidence that another is about to come. */
const BUSY_STREAK = 16;
const STREAK_GAP_MS = 250;
/** Calls that are further apart than this do not overlap. */
const QUIET_MS = 10;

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

  /** A `patient` commit lingers for a few more calls while they come steadily, trading delay for rows written. */
  constructor(
    private readonly write: () => void,
    private readonly patient: boolean,
  ) {}

  /** The write that is about to happen, if any. */
  get pending(): Promise<void> | undefined {
    return this.#group?.promise;
  }

  /** Resolves after the next write. The first call after a quiet spell has no company to expect, and writes at once. */
  join(): Promise<void> {
    const nowMs = Date.now();
    const gapMs = nowMs - this.#lastCallMs;
    this.#streak = gapMs <= STREAK_GAP_MS ? this.#streak + 1 : 0;
    this.#lastCallMs = nowMs;
    const busy = this.patient && this.#streak >= BUSY_STREAK;
    if (gapMs > QUIET_MS && !busy && !this.#group) return new Promise((resolve) => resolve(this.write()));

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
      if (group?.lingering && group.calls === 1) this.#streak = 0;
      try {
        this.write();
        group?.resolve();
      } catch (error) {
        group?.reject(error);
      }
    }, delayMs);
  }
}
