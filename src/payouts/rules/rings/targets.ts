import { type Audience, establishedPerNewcomer, isPopular } from "./audiences.ts";
import { closeness, coverLinks, isMuchLarger, isOrdinary, type Link, LOOSE, sideShowLinks, TIGHT } from "./links.ts";

/** Videos that the same new accounts watch. Whether those are a ring is for the members rule to say. */
export interface Suspects<Video> {
  videos: Video[];
  /** Some two of them share about half of their new accounts, or more. */
  tight: boolean;
}

/** One video stands out, as much newer or much larger, and all the others are popular anyway. */
function isLaunch(videos: Audience[], popular: (video: Audience) => boolean): boolean {
  const follows = (lead: Audience, other: Audience): boolean =>
    popular(other) && (establishedPerNewcomer(other) >= 4 * establishedPerNewcomer(lead) || isMuchLarger(lead, other));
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
 * A loose one counts only between videos that are not popular.
 */
export function findSuspects<Video extends Audience>(
  links: Link<Video>[],
  establishedAccounts: number,
  ringAccounts: number,
): Suspects<Video>[] {
  const popular = (video: Audience): boolean => isPopular(video, establishedAccounts, ringAccounts);
  const close = links.filter((link) => closeness(link) >= LOOSE);
  const excused = new Set([...sideShowLinks(close, popular, establishedAccounts), ...coverLinks(close, popular)]);
  const suspect = close.filter((link) => !excused.has(link));
  const tight = suspect.filter(
    (link) => closeness(link) >= TIGHT && !isOrdinary(link, establishedAccounts, ringAccounts),
  );
  const loose = suspect.filter(({ videos }) => !videos.some(popular));
  const tightVideos = new Set(tight.flatMap(({ videos }) => videos));
  return [...connectedGroups([...tight, ...loose])]
    .filter((videos) => !isLaunch(videos, popular))
    .map((videos) => ({ videos, tight: videos.some((video) => tightVideos.has(video)) }));
}
