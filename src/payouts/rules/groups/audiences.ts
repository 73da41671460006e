// Counts who watched each video, and compares some accounts with all the others.
import { sum } from "../../../platform/sum.ts";
import type { Account } from "./week.ts";

export const sizeOf = (accounts: Account[]): number => sum(accounts, ({ weight }) => weight);
export const viewsOf = (accounts: Account[]): number => sum(accounts, ({ watched, weight }) => watched.length * weight);

/** The views that some accounts gave each video. An account gives a video one, times its weight. */
class ViewCounts {
  readonly of: Float64Array;
  /** Those with any views. */
  videos: number[] = [];
  views = 0;
  accounts = 0;

  constructor(videos: number) {
    this.of = new Float64Array(videos);
  }

  /** Starts afresh, in time that does not grow with the site's number of videos. */
  count(accounts: Account[]): this {
    for (const video of this.videos) this.of[video] = 0;
    this.videos = [];
    for (const { watched, weight } of accounts) {
      for (const video of watched) {
        const views = this.of[video] ?? 0;
        if (views === 0) this.videos.push(video);
        this.of[video] = views + weight;
      }
    }
    this.views = viewsOf(accounts);
    this.accounts = sizeOf(accounts);
    return this;
  }
}

/** A video that some accounts watched. */
export interface Watched {
  video: number;
  views: number;
  /** The share of other accounts' views that goes to it. */
  usualShare: number;
}

export interface Comparison {
  /** The videos that three or more of the accounts watched. */
  watched: Watched[];
  describe(video: number): Watched;
  /** What one of the accounts stands for, on average. */
  weight: number;
  /** The share of other accounts that watched a video. */
  usualReach(video: number): number;
}

/** With few other accounts to go by, any video is taken to get 3 views of every 100. */
const PRIOR = { views: 3, of: 100 };

export class Audiences {
  /** Each video's accounts. */
  readonly of: Account[][];
  /** The most watched first. */
  readonly videos: number[];
  readonly #heaviest: number;
  readonly #site: [all: ViewCounts, ordinary: ViewCounts];
  readonly #compared: [all: ViewCounts, ordinary: ViewCounts];

  /**
   * What is usual is measured twice: among all other accounts, and among the ordinary ones. The lower figure counts,
   * so that a ring which outnumbers the site's people does not become what is usual.
   */
  constructor(
    accounts: Account[],
    videos: number,
    private readonly isOrdinary: (account: Account) => boolean,
  ) {
    this.of = Array.from({ length: videos }, () => []);
    for (const account of accounts) for (const video of account.watched) this.of[video]?.push(account);
    this.#heaviest = accounts.reduce((most, { weight }) => Math.max(most, weight), 1);
    const all = new ViewCounts(videos).count(accounts);
    this.#site = [all, new ViewCounts(videos).count(accounts.filter(isOrdinary))];
    this.#compared = [new ViewCounts(videos), new ViewCounts(videos)];
    this.videos = all.videos.toSorted((a, b) => (all.of[b] ?? 0) - (all.of[a] ?? 0));
  }

  /** The result holds until the next call, since all calls share their counters. */
  compare(accounts: Account[]): Comparison {
    const all = this.#compared[0].count(accounts);
    const ordinary = this.#compared[1].count(accounts.filter(this.isOrdinary));
    const among = (site: ViewCounts, own: ViewCounts, video: number, per: "views" | "accounts"): number =>
      ((site.of[video] ?? 0) - (own.of[video] ?? 0) + PRIOR.views * this.#heaviest) /
      (site[per] - own[per] + PRIOR.of * this.#heaviest);
    const usual = (video: number, per: "views" | "accounts"): number =>
      Math.min(among(this.#site[0], all, video, per), among(this.#site[1], ordinary, video, per));
    const describe = (video: number): Watched => ({
      video,
      views: all.of[video] ?? 0,
      usualShare: usual(video, "views"),
    });
    const weight = all.accounts / accounts.length;
    const watched = all.videos.filter((video) => (all.of[video] ?? 0) > 2.5 * weight).map(describe);
    return { watched, describe, weight, usualReach: (video) => usual(video, "accounts") };
  }
}
