import type { Suspects } from "./targets.ts";

/** How many videos of each group an account watched. `groupOf` gives a video's group. */
export function overlapsOf<Group>(videos: Iterable<string>, groupOf: ReadonlyMap<string, Group>): Map<Group, number> {
  const overlaps = new Map<Group, number>();
  for (const video of videos) {
    const group = groupOf.get(video);
    if (group !== undefined) overlaps.set(group, (overlaps.get(group) ?? 0) + 1);
  }
  return overlaps;
}

/**
 * How many of the suspect videos make a new account a member, or `undefined` if there is no ring.
 * `accounts[n]` is the new accounts that watched exactly n of them. A real audience thins out as n grows,
 * and a ring is a hump beyond it. One video alone never makes a member.
 */
export function memberThreshold(
  { videos, tight }: Suspects<unknown>,
  accounts: readonly (number | undefined)[],
  ringAccounts: number,
): number | undefined {
  const at = (watched: number): number => accounts[watched] ?? 0;
  const from = (watched: number): number => accounts.slice(watched).reduce<number>((all, some = 0) => all + some, 0);
  const isRealAudience = (watched: number): boolean =>
    watched <= videos.length / 2 &&
    at(watched) > at(watched + 1) &&
    from(watched + 1) >= ringAccounts &&
    (at(watched) < from(watched + 1) / 4 || at(watched) < at(watched - 1) / 2);

  let least = 2;
  while (isRealAudience(least)) least++;

  let peak = least;
  for (let watched = least; watched < accounts.length; watched++) if (at(watched) > at(peak)) peak = watched;
  const isHump = at(peak) > at(peak - 1);
  // Members that skipped all but one target cannot be told from real viewers, and are paid. They count towards
  // the ring's size, with a quarter more for those that skipped every target.
  const skippers = least === 2 && videos.length > 2 ? 1.25 * Math.min(at(1), at(2) / 2) : 0;
  return (tight || isHump) && from(least) + skippers >= ringAccounts ? least : undefined;
}
