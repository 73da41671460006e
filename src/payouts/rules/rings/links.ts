// Two videos that share new accounts, and the honest reasons that they can have for it.
import { type Audience, isWatchedAcrossSite } from "./audiences.ts";

/** Two videos, and the new accounts that watched both. */
export interface Link<Video extends Audience = Audience> {
  videos: [Video, Video];
  shared: number;
}

export const LOOSE = 0.15;
export const TIGHT = 0.45;

/** The part of the larger video's new accounts that also watched the other. */
export const closeness = ({ videos: [a, b], shared }: Link): number => shared / Math.max(a.newcomers, b.newcomers);

export const isMuchLarger = (video: Audience, other: Audience): boolean => video.newcomers >= 1.5 * other.newcomers;

const bothWays = ({ videos: [a, b] }: Link): [Audience, Audience][] => [
  [a, b],
  [b, a],
];

/**
 * Many established accounts go to one of the two as well: at least half as readily as these new ones do, or a fifth
 * of them all, which makes it a hit that anyone may be shown.
 */
export const isOrdinary = (link: Link, establishedAccounts: number, ringAccounts: number): boolean =>
  bothWays(link).some(
    ([from, to]) =>
      to.established >= Math.min(to.newcomers, ringAccounts) &&
      to.established / establishedAccounts >= Math.min(link.shared / from.newcomers / 2, 0.2),
  );

/** Each video's links to the others that `counts` accepts. */
function linksByVideo(links: Link[], counts: (video: Audience, other: Audience) => boolean): Map<Audience, Link[]> {
  const linksOf = new Map<Audience, Link[]>();
  for (const link of links) {
    for (const [video, other] of bothWays(link)) {
      if (!counts(video, other)) continue;
      const own = linksOf.get(video) ?? [];
      own.push(link);
      linksOf.set(video, own);
    }
  }
  return linksOf;
}

const sharedPerNewcomer = ({ newcomers }: Audience, links: Link[]): number =>
  links.reduce((all, { shared }) => all + shared, 0) / newcomers;

/**
 * The links from a launch to much smaller videos, if its new accounts go on to about one of those each, or fewer.
 * The links among the smaller videos still count, so a ring cannot hide behind a launch.
 */
export function sideShowLinks(
  links: Link[],
  popular: (video: Audience) => boolean,
  establishedAccounts: number,
): Set<Link> {
  const isSideShow = (launch: Audience, other: Audience): boolean =>
    !popular(launch) && !popular(other) && isMuchLarger(launch, other);
  // A small site's top videos have too few viewers to be called popular, but they are no sign of a ring.
  const toObscure = (launch: Audience, own: Link[]): Link[] =>
    own.filter(({ videos }) =>
      videos.every((video) => video === launch || !isWatchedAcrossSite(video, establishedAccounts)),
    );
  const launches = [...linksByVideo(links, isSideShow)];
  return new Set(
    launches.flatMap(([launch, own]) => (sharedPerNewcomer(launch, toObscure(launch, own)) < 1.5 ? own : [])),
  );
}

/**
 * The links between popular videos that owe their new accounts to a ring's targets or to a launch.
 * Taken for a ring of their own, they would cost the real new accounts that watched both.
 */
export function coverLinks(links: Link[], popular: (video: Audience) => boolean): Set<Link> {
  const isFedBy = (video: Audience, other: Audience): boolean =>
    popular(video) && (!popular(other) || isMuchLarger(other, video));
  const sourcesOf = linksByVideo(links, isFedBy);
  // What feeds a video cannot explain more shared accounts than it sent.
  const isCover = (video: Audience, shared: number): boolean =>
    sharedPerNewcomer(video, sourcesOf.get(video) ?? []) >= Math.max(0.5, shared / video.newcomers);
  return new Set(links.filter(({ videos, shared }) => videos.every((video) => isCover(video, shared))));
}
