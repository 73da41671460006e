import { type Audience, establishedPerNewcomer, isPopular } from "./audiences.ts";

/** Two videos, and the new accounts that watched both. */
export interface Link<Video extends Audience = Audience> {
  videos: [Video, Video];
  shared: number;
}

/** Videos that the same new accounts watch. Whether those are a ring is for the members rule to say. */
export interface Suspects<Video> {
  videos: Video[];
  /** Some two of them share about half of their new accounts, or more. */
  tight: boolean;
}

export const LOOSE = 0.15;
const TIGHT = 0.45;

/** The part of the larger video's new accounts that also watched the other. */
export const closeness = ({ videos: [a, b], shared }: Link): number => shared / Math.max(a.newcomers, b.newcomers);

const bothWays = <Video>([a, b]: [Video, Video]): [Video, Video][] => [
  [a, b],
  [b, a],
];

/** Established accounts, in greater numbers, go to one of the two about as readily as these new ones do. */
const isOrdinary = ({ videos, shared }: Link, establishedAccounts: number): boolean =>
  bothWays(videos).some(
    ([from, to]) =>
      to.established >= to.newcomers && to.established / establishedAccounts >= shared / from.newcomers / 2,
  );

/** Videos whose new accounts nearly all came for a much larger launch, and looked around afterwards. */
const sideShows = ({ videos, shared }: Link, ringAccounts: number): Audience[] =>
  bothWays(videos)
    .filter(([launch]) => !isPopular(launch, ringAccounts))
    .filter(([launch, other]) => launch.newcomers >= 2 * other.newcomers && shared >= 0.8 * other.newcomers)
    .map(([, other]) => other);

/** One video stands out, as much newer or much larger, and all the others are popular anyway. */
function isLaunch(videos: Audience[], ringAccounts: number): boolean {
  const follows = (lead: Audience, other: Audience): boolean =>
    isPopular(other, ringAccounts) &&
    (establishedPerNewcomer(other) >= 4 * establishedPerNewcomer(lead) || lead.newcomers >= 1.5 * other.newcomers);
  return videos.some((lead) => videos.every((other) => other === lead || follows(lead, other)));
}

function connectedGroups<Video extends Audience>(links: Link<Video>[]): Set<Video[]> {
  const groupOf = new Map<Video, Video[]>();
  for (const { videos } of links) {
    const [a, b] = videos.map((video) => groupOf.get(video) ?? [video]) as [Video[], Video[]];
    if (a === b) continue;
    const [larger, smaller] = a.length >= b.length ? [a, b] : [b, a];
    larger.push(...smaller);
    for (const video of [...videos, ...smaller]) groupOf.set(video, larger);
  }
  return new Set(groupOf.values());
}

/**
 * Groups the videos that could be a ring's targets. A tight link counts unless established accounts do the same.
 * A loose one counts only between videos that have no other reason to share new accounts.
 */
export function findSuspects<Video extends Audience>(
  links: Link<Video>[],
  establishedAccounts: number,
  ringAccounts: number,
): Suspects<Video>[] {
  const excused = new Set(links.flatMap((link) => sideShows(link, ringAccounts)));
  const isUnexplained = (video: Video): boolean => !excused.has(video) && !isPopular(video, ringAccounts);
  const tight = links.filter((link) => closeness(link) >= TIGHT && !isOrdinary(link, establishedAccounts));
  const loose = links.filter((link) => closeness(link) >= LOOSE && link.videos.every(isUnexplained));
  const tightVideos = new Set(tight.flatMap(({ videos }) => videos));
  return [...connectedGroups([...tight, ...loose])]
    .filter((videos) => !isLaunch(videos, ringAccounts))
    .map((videos) => ({ videos, tight: videos.some((video) => tightVideos.has(video)) }));
}
