// Who watched what in a week, as the search for groups sees it.
import { addDays, daysBetween } from "../../cases/days.ts";

/** What one signed-in account did on one day. The three arrays have an entry for each video that it watched. */
export interface AccountDay {
  viewer: string;
  /** It was under a week old at one of its views. */
  isNew: boolean;
  /** Of its first view that day. Empty if the log has none. */
  device: string;
  address: string;
  /** Percent-encoded, as in all work lines. */
  videos: string[];
  /** When it first played each video, from the start of the day. */
  seconds: number[];
  plays: number[];
}

/** An account's days together. A video that it watched on several days has an entry for each. */
export interface Account extends Omit<AccountDay, "videos"> {
  /** Places in `Week.videos`. */
  videos: number[];
  /** From the start of the week. */
  seconds: number[];
  /** Each of its videos once. */
  watched: number[];
  /** How many accounts it stands for: 1, unless its day was too large to search whole. */
  weight: number;
}

export const DAY_SECONDS = 86_400;

export class Week {
  /** By their own names. */
  readonly videos: string[] = [];
  readonly accounts = new Map<string, Account>();
  views = 0;
  readonly #places = new Map<string, number>();
  readonly #days: string[];

  constructor(lastDay: string, length: number) {
    this.#days = daysBetween(addDays(lastDay, 1 - length), lastDay);
  }

  /** The day of one of an account's entries. */
  dayOf({ seconds }: Account, entry: number): string {
    return this.#days[Math.floor((seconds[entry] ?? 0) / DAY_SECONDS)] ?? "";
  }

  add(date: string, day: AccountDay, weight: number): void {
    const dayIndex = this.#days.indexOf(date);
    const videos = day.videos.map((video) => this.#placeOf(video));
    const seconds = day.seconds.map((second) => dayIndex * DAY_SECONDS + second);
    this.views += videos.length;
    const known = this.accounts.get(day.viewer);
    if (!known) {
      const { viewer, isNew, device, address, plays } = day;
      this.accounts.set(viewer, { viewer, isNew, device, address, videos, seconds, plays, watched: videos, weight });
      return;
    }
    known.isNew ||= day.isNew;
    known.videos = known.videos.concat(videos);
    known.seconds = known.seconds.concat(seconds);
    known.plays = known.plays.concat(day.plays);
    const distinct = new Set(known.videos);
    known.watched = distinct.size === known.videos.length ? known.videos : [...distinct];
    known.weight = Math.min(known.weight, weight);
  }

  #placeOf(video: string): number {
    let place = this.#places.get(video);
    if (place === undefined) {
      place = this.videos.push(decodeURIComponent(video)) - 1;
      this.#places.set(video, place);
    }
    return place;
  }
}

/** Some videos, by their places in the week. */
export type Targets = Pick<ReadonlySet<number>, "has">;
