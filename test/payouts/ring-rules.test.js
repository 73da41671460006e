import { expect, test } from "vitest";
import { couldBeTarget } from "../../src/payouts/rules/rings/audiences.ts";
import { memberThreshold } from "../../src/payouts/rules/rings/members.ts";
import { findSuspects } from "../../src/payouts/rules/rings/targets.ts";
import { range } from "../support/api.js";
import { established, films, launch, members, named, newcomers, pick, random, T, TOP, U } from "./crowds.js";

const [RING_ACCOUNTS, ESTABLISHED_ACCOUNTS] = [1000, 20_000];
const site = established(ESTABLISHED_ACCOUNTS, (index) => films(1 + (index % 6)));
const viewersOf = (accounts) =>
  Map.groupBy(
    accounts.flatMap(({ videos }) => videos),
    (video) => video,
  );
const siteViewers = viewersOf(site);

/** The new accounts that the rules take for members. `following` gives the established viewers beyond the films'. */
function membersAmong(accounts, following) {
  const watched = (videos, account) => videos.filter(({ video }) => account.videos.includes(video)).length;
  const audiences = [...viewersOf(accounts)]
    .map(([video, { length }]) => ({
      video,
      newcomers: length,
      established: following[video] ?? siteViewers.get(video)?.length ?? 0,
    }))
    .filter((audience) => couldBeTarget(audience, RING_ACCOUNTS));
  const links = audiences
    .flatMap((first, place) => audiences.slice(place + 1).map((second) => [first, second]))
    .map((videos) => ({ videos, shared: accounts.filter((account) => watched(videos, account) === 2).length }));
  return findSuspects(links, ESTABLISHED_ACCOUNTS, RING_ACCOUNTS).flatMap((suspects) => {
    const byOverlap = Map.groupBy(accounts, (account) => watched(suspects.videos, account));
    const overlaps = range(suspects.videos.length + 1).map((count) => byOverlap.get(count)?.length);
    const least = memberThreshold(suspects, overlaps, RING_ACCOUNTS) ?? Number.POSITIVE_INFINITY;
    return accounts.filter((account) => watched(suspects.videos, account) >= least);
  });
}

const each = (videos, viewers) => Object.fromEntries(videos.map((video) => [video, viewers]));
const [SIX, TOP_TWO] = [named("target", 6), TOP.slice(0, 2)];

test.each([
  ["five targets, four with 600 real viewers", members(2000, () => T), { ...each(T, 600), [T[0]]: 20 }],
  ["two targets, with 100 and 500 real viewers", members(2000, () => T.slice(0, 2)), { [T[0]]: 100, [T[1]]: 500 }],
  ["three of six targets with 500 real viewers", members(2000, () => pick(SIX, 3)), each(SIX, 500)],
  ["two of five targets with 250 real viewers", members(1000, () => pick(T, 2)), each(T, 250)],
  ["a main target and two of five others", members(2000, () => ["main", ...pick(T, 2)]), {}],
  ["two of five targets, and a launch", [...members(2000, () => ["trailer", ...pick(T, 2)]), ...launch(2000)], {}],
  ["two of five targets, and the top two", [...members(2000, () => [...pick(T, 2), ...TOP_TWO]), ...launch(2000)], {}],
  [
    "five well-watched targets, and half add a launch",
    [...members(2000, (index) => [...T, ...(index % 2 ? ["trailer"] : [])]), ...launch(2000)],
    each(T, 1500),
  ],
  ["no ring: a launch and one of three small videos", newcomers(4000, () => ["trailer", ...pick(U, 1)]), each(U, 400)],
  ["no ring: a launch and a sequel", newcomers(3000, () => ["trailer", ...(random() < 0.55 ? ["sequel"] : [])]), {}],
  ["no ring: a hit and the top two", newcomers(3000, () => ["trailer", ...TOP_TWO]), { trailer: 4000 }],
  ["no ring: a hit and three of the top five", newcomers(3000, () => ["trailer", ...pick(TOP, 3)]), { trailer: 4000 }],
])("on a site of 20,000 established accounts, exactly the members are found: %s", (_, accounts, following) => {
  const found = [...new Set(membersAmong(accounts, following))];
  const countOf = (some, wanted) => some.filter(({ kind }) => kind === wanted).length;
  expect([countOf(found, "member"), countOf(found, "new")]).toEqual([countOf(accounts, "member"), 0]);
});
