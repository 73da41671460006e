// Finds groups of accounts that watch the same videos. docs/fraud.md states the rule.
import { MAX_FAILED_TRIES, MAX_GROUP_TRIES, MAX_TARGETS } from "../../../platform/bounds/cases.ts";
import { sum } from "../../../platform/sum.ts";
import { type Audiences, sizeOf, viewsOf, type Watched } from "./audiences.ts";
import type { Account } from "./week.ts";

/** A group gives each target at least this many times the share of its views that other accounts do. */
const LIFT = 2;
/** At least this share of a group watches each target. */
const LEAST_REACH = 0.02;
/** At least this share of a member's videos are targets. */
const LEAST_SHARE = 0.05;
/** A video that this share of other accounts watch is one of the site's hits, which anyone may be shown. */
const HIT_REACH = 0.2;
/** The least `strength` of a group. People who merely share a taste stay below it. */
const LEAST_STRENGTH = 0.55;
/** Of the accounts that watch a quarter as many targets as a typical member, this share watch half as many. */
const LEAST_APART = 0.8;
/** A search starts from a video's accounts, leaving out those that watch almost anything. */
const SEED = { videosEach: 100, fewestAccounts: 8 };
const TOP_VIDEOS = 200;
/** After this many rounds a group can only lose targets, so that its growth comes to an end. */
const GROWING_ROUNDS = 3;

export interface Group {
  members: Account[];
  targets: Set<number>;
  /** Every account that watched a target, with how many it watched. */
  hits: Map<Account, number>;
  /** Each member watched at least this many. */
  least: number;
  /** The share of other accounts' views that goes to the targets. */
  usualShare: number;
}

/** How unlike other accounts some are: the share of their views on each target, times the logarithm of its lift. */
const strength = (targets: Watched[], views: number): number =>
  sum(targets, (target) => (target.views / views) * Math.log(target.views / views / target.usualShare));

const mostWatched = (videos: Watched[]): Watched[] => videos.sort((a, b) => b.views - a.views).slice(0, MAX_TARGETS);

/**
 * Whether accounts watch a video twice as much as most of the top videos that are more popular. People who go through
 * a list of top videos do not, though they watch its last entries far more than others do.
 */
function beatsPopularity({ views, usualShare }: Watched, top: Watched[]): boolean {
  const above = top.filter((other) => other.usualShare > usualShare);
  return above.length === 0 || 2 * above.filter((other) => 2 * other.views > views).length < above.length;
}

/**
 * The videos that `members` watch far more than other accounts do. Members were chosen for watching `chosenBy.targets`,
 * which would prove any such video a target. So those are measured against `chosenBy.views`, which include the
 * accounts that one more target would have made members.
 */
export function targetsOf(
  members: Account[],
  audiences: Audiences,
  chosenBy = { targets: new Set<number>(), views: 0 },
) {
  const comparison = audiences.compare(members);
  const [size, views] = [sizeOf(members), viewsOf(members)];
  const fairly = (target: Watched): Watched => {
    const beyondChance = target.views - 2 * Math.sqrt(target.views * comparison.weight);
    return { ...target, views: beyondChance * (chosenBy.targets.has(target.video) ? views / chosenBy.views : 1) };
  };
  const top = audiences.videos
    .slice(0, TOP_VIDEOS)
    .filter((video) => !chosenBy.targets.has(video))
    .map(comparison.describe);
  const lifted = comparison.watched.filter(
    (target) =>
      target.views >= LEAST_REACH * size &&
      fairly(target).views >= LIFT * target.usualShare * views &&
      comparison.usualReach(target.video) < HIT_REACH,
  );
  return mostWatched(lifted).filter((target) => beatsPopularity(fairly(target), top));
}

/**
 * How many targets make an account a member. Among real viewers, far fewer watch two targets than one, and far fewer
 * again three. The group begins where that fall ends.
 */
function leastHits(hits: [Account, number][], smallestGroup: number): number {
  const sizes: number[] = [];
  for (const [{ weight }, count] of hits) sizes[count] = (sizes[count] ?? 0) + weight;
  const beyond = (count: number): number => sum(sizes.slice(count + 1), (size = 0) => size);
  let least = 2;
  while (3 * (sizes[least] ?? 0) <= (sizes[least - 1] ?? 0) && beyond(least) >= smallestGroup / 2) least++;
  return least;
}

/** Takes the accounts that watch enough of some targets. `near` are those that one more target would make members. */
function groupOn(targets: Watched[], audiences: Audiences, smallestGroup: number): Group & { near: Account[] } {
  const hits = new Map<Account, number>();
  for (const { video } of targets)
    for (const account of audiences.of[video] ?? []) hits.set(account, (hits.get(account) ?? 0) + 1);
  const usualShare = sum(targets, (target) => target.usualShare);
  // An account that watches almost anything meets some targets by chance.
  const leastShare = Math.min(Math.max(LIFT * usualShare, LEAST_SHARE), 0.5);
  const watching = (least: number, more = 0): [Account, number][] =>
    [...hits].filter(([{ watched }, count]) => count + more >= Math.max(least, leastShare * watched.length));
  const least = leastHits(watching(1), smallestGroup);
  const [members = [], near = []] = [0, 1].map((more) => watching(least, more).map(([account]) => account));
  return { members, near, targets: new Set(targets.map(({ video }) => video)), hits, least, usualShare };
}

/**
 * A ring's accounts all do about the same, so few come halfway to a typical member. People who share a taste shade
 * off into everyone else.
 */
function standsApart({ members, hits }: Group): boolean {
  const typical = members.map((account) => hits.get(account) ?? 0).sort((a, b) => a - b)[members.length >> 1] ?? 0;
  const watching = (least: number): number => [...hits.values()].filter((count) => count >= Math.max(2, least)).length;
  return watching(typical / 2) >= LEAST_APART * watching(typical / 4);
}

/** Takes the accounts of some videos, then those accounts' targets, and so on until the two agree. */
function grow(guess: Watched[], audiences: Audiences, smallestGroup: number): Group | undefined {
  let targets = guess;
  for (let round = 1; targets.length >= 2; round++) {
    const group = groupOn(targets, audiences, smallestGroup);
    targets = targetsOf(group.members, audiences, { targets: group.targets, views: viewsOf(group.near) });
    const kept = targets.filter(({ video }) => group.targets.has(video));
    if (round > GROWING_ROUNDS) targets = kept;
    if (kept.length < group.targets.size || kept.length < targets.length) continue;
    return strength(targets, viewsOf(group.members)) >= LEAST_STRENGTH && standsApart(group) ? group : undefined;
  }
  return undefined;
}

/** A first guess at a group's targets: a video, and those that its audience watches more than others do. */
function guessFrom(seed: number, audiences: Audiences): { targets: Watched[]; strength: number } {
  const audience = (audiences.of[seed] ?? []).filter(({ watched }) => watched.length <= SEED.videosEach);
  if (audience.length < SEED.fewestAccounts) return { targets: [], strength: 0 };
  const views = viewsOf(audience);
  const targets = audiences.compare(audience).watched.filter((video) => video.views >= 1.5 * video.usualShare * views);
  const others = targets.filter(({ video }) => video !== seed);
  return { targets: mostWatched(targets), strength: strength(others, views) };
}

/** Grows a group from each video's audience, the most promising first. Groups may overlap, and be of any size. */
export function findGroups(audiences: Audiences, smallestGroup: number): Group[] {
  const seeds = audiences.videos
    .map((video) => ({ video, strength: guessFrom(video, audiences).strength }))
    .filter((seed) => seed.strength > 0)
    .sort((a, b) => b.strength - a.strength);
  const groups: Group[] = [];
  let [tries, failures] = [0, 0];
  for (const { video } of seeds) {
    if (groups.some(({ targets }) => targets.has(video))) continue;
    const group = grow(guessFrom(video, audiences).targets, audiences, smallestGroup);
    const isNew = group && !groups.some(({ targets }) => [...group.targets].every((target) => targets.has(target)));
    if (isNew) groups.push(group);
    failures = isNew ? 0 : failures + 1;
    if (++tries === MAX_GROUP_TRIES || failures === MAX_FAILED_TRIES) break;
  }
  return groups;
}
