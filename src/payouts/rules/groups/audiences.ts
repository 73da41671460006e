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
    this.views = 0;
    this.accounts = 0;
    for (const { watched, weight } of accounts) {
      this.views += watched.length * weight;
      this.accounts += weight;
      for (const video of watched) {
        const views = this.of[video] ?? 0;
        if (views === 0) this.videos.push(video);
        this.of[video] = views + weight;
      }
    }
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
  /** The share of unrelated accounts that watched a video. */
  usualReach(video: number): number;
}

/** With few other accounts to go by, any video is taken to get 3 views of every 100. */
const PRIOR = { views: 3, of: 100 };

/** Some of the site's accounts, whose viewing shows what is usual. */
class Baseline {
  readonly #site: ViewCounts;
  readonly #compared: ViewCounts;

  constructor(
    videos: number,
    /** The most that one account stands for. */
    private readonly unit: number,
    private readonly has: (account: Account) => boolean,
  ) {
    this.#site = new ViewCounts(videos);
    this.#compared = new ViewCounts(videos);
  }

  count(accounts: Account[]): void {
    this.#site.count(accounts.filter(this.has));
  }

  /** What is usual among its other accounts. `top` are the site's most watched videos. */
  without(accounts: Account[], near: Account[], top: number[]) {
    const [site, own] = [this.#site, this.#compared.count(accounts.filter(this.has))];
    const related = near === accounts ? own.accounts : sizeOf(near.filter(this.has));
    const unrelated = site.accounts - related + PRIOR.of * this.unit;
    const views = (video: number): number => (site.of[video] ?? 0) - (own.of[video] ?? 0) + PRIOR.views * this.unit;
    // Their favourite video is left out of the total, so that one huge premiere does not make all others look rare.
    const allViews = site.views - own.views - Math.max(0, ...top.map(views)) + PRIOR.of * this.unit;
    return {
      isTelling: unrelated >= 2 * PRIOR.of * this.unit,
      share: (video: number): number => views(video) / allViews,
      reach: (video: number): number => views(video) / (unrelated + views(video)),
    };
  }
}

export class Audiences {
  /** Each video's accounts. */
  readonly of: Account[][];
  /** The most watched first. */
  readonly videos: number[];
  readonly #compared: ViewCounts;
  readonly #baselines: [Baseline, Baseline];
  readonly #grouped = new Set<Account>();

  /**
   * What is usual is measured twice: among all accounts in no group, and among the ordinary ones of those. The lower
   * figure counts, so that a ring which outnumbers the site's people does not become what is usual.
   */
  constructor(
    private readonly accounts: Account[],
    videos: number,
    isOrdinary: (account: Account) => boolean,
  ) {
    this.of = Array.from({ length: videos }, () => []);
    for (const account of accounts) for (const video of account.watched) this.of[video]?.push(account);
    const all = new ViewCounts(videos).count(accounts);
    this.videos = all.videos.toSorted((a, b) => (all.of[b] ?? 0) - (all.of[a] ?? 0));
    this.#compared = all;
    const unit = accounts.reduce((most, { weight }) => Math.max(most, weight), 1);
    this.#baselines = [
      new Baseline(videos, unit, (account) => !this.#grouped.has(account)),
      new Baseline(videos, unit, (account) => !this.#grouped.has(account) && isOrdinary(account)),
    ];
    this.addGroup([]);
  }

  /** From now on these accounts do not count towards what is usual. */
  addGroup(members: Account[]): void {
    for (const account of members) this.#grouped.add(account);
    for (const baseline of this.#baselines) baseline.count(this.accounts);
  }

  /**
   * The result holds until the next call, since all calls share their counters. `near` are the accounts and any that
   * resemble them, which say nothing of how far a video reaches beyond them.
   */
  compare(accounts: Account[], near = accounts): Comparison {
    const own = this.#compared.count(accounts);
    const top = this.videos.slice(0, 20);
    const all = this.#baselines[0].without(accounts, near, top);
    const rest = this.#baselines[1].without(accounts, near, top);
    // A site where almost everyone is new has too few ordinary accounts to go by.
    const ordinary = rest.isTelling ? rest : all;
    const describe = (video: number): Watched => {
      return { video, views: own.of[video] ?? 0, usualShare: Math.min(all.share(video), ordinary.share(video)) };
    };
    const weight = own.accounts / accounts.length;
    const watched = own.videos.filter((video) => (own.of[video] ?? 0) > 2.5 * weight).map(describe);
    return { watched, describe, weight, usualReach: (video) => Math.min(all.reach(video), ordinary.reach(video)) };
  }
}
