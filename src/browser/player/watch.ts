/** A registered length is rounded, and a video's first and last moments pass between events. */
const SLACK_MS = 1000;
const SLACK_PART = 0.2;

/** A time of unbroken playing at one speed. */
interface Stretch {
  startMs: number;
  startPositionSeconds: number;
  rate: number;
  earlierMs: number;
}

function playedSoFarMs({ played, playbackRate }: HTMLVideoElement): number {
  let seconds = 0;
  for (let range = 0; range < played.length; range++) seconds += played.end(range) - played.start(range);
  return Math.min(performance.now(), (seconds * 1000) / playbackRate || 0);
}

/** Measures the real time for which one element has played one video. */
export class Watch {
  watchedMs = 0;
  /** The element has gone on to another play. */
  abandoned = false;
  /** More watching would change nothing: the view is earned, or was refused a token. */
  decided = false;
  private reachedEnd = false;
  private stretch?: Stretch;
  private onChange?: () => void;

  constructor(
    private readonly element: HTMLVideoElement,
    readonly video: string,
    playedBeforeScript: boolean,
  ) {
    if (playedBeforeScript) this.watchedMs = playedSoFarMs(element);
  }

  get isPlaying(): boolean {
    return this.stretch !== undefined;
  }

  /** Playing it again is a new play. A loop never ends, so a page left open does not count again every hour. */
  get isSpent(): boolean {
    return this.decided && this.reachedEnd;
  }

  hasWatchedWhole(lengthMs: number): boolean {
    return this.reachedEnd && this.watchedMs >= lengthMs - Math.min(SLACK_MS, lengthMs * SLACK_PART);
  }

  observe(event: string): void {
    const { currentTime, playbackRate: rate, paused, seeking, readyState, HAVE_FUTURE_DATA } = this.element;
    const { stretch } = this;
    const nowMs = performance.now();
    const jumped = seeking || event === "seeking" || event === "emptied";
    if (stretch && !jumped) {
      // The clock runs on through a stall or a sleep, and the position can leap, so the slower of the two is right.
      const movedMs = ((currentTime - stretch.startPositionSeconds) * 1000) / stretch.rate;
      this.watchedMs = Math.max(this.watchedMs, stretch.earlierMs + Math.min(nowMs - stretch.startMs, movedMs));
    }
    if (jumped || paused || rate <= 0 || readyState < HAVE_FUTURE_DATA) this.stretch = undefined;
    else if (rate !== stretch?.rate)
      this.stretch = { startMs: nowMs, startPositionSeconds: currentTime, rate, earlierMs: this.watchedMs };
    if (event === "ended" || event === "play") this.reachedEnd = event === "ended";
    this.onChange?.();
  }

  /** Media events drive this, because a background tab's timers can be a minute late. */
  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.onChange = () => condition() && resolve();
      this.onChange();
    });
  }
}
