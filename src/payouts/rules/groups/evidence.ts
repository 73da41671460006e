// Finds a week's groups, and measures each with every signal.
import { sum } from "../../../platform/sum.ts";
import type { Evidence } from "../../cases/schemas.ts";
import { SIGNALS } from "../signals/index.ts";
import { STATUS_BY_SIGNAL } from "../status.ts";
import { Audiences, sizeOf, viewsOf } from "./audiences.ts";
import { findGroups, type Group, targetsOf } from "./search.ts";
import type { Account, Week } from "./week.ts";

export interface MeasuredGroup extends Pick<Group, "members" | "targets" | "least"> {
  evidence: Evidence[];
  /** The members that themselves show a signal which rejects the group. */
  proven: Set<Account>;
}

/** The accounts in no group, and the share of them that shows each signal. */
interface Rest {
  accounts: Account[];
  usual: number[];
}

const EVERY_VIDEO = { has: () => true };
/** Fewer sampled accounts than this say too little, however many they stand for. */
const FEWEST_SAMPLED = 30;

const shareOf = (accounts: Account[], showing: ReadonlySet<Account>): number =>
  sizeOf(accounts.filter((account) => showing.has(account))) / (sizeOf(accounts) || 1);

/** A group shows a signal if half of it does. Where the signal is common, it takes twice the usual share, or 90%. */
const isPresent = (figure: number, usual: number): boolean => figure >= Math.min(Math.max(0.5, 2 * usual), 0.9);

/**
 * Accounts that skipped too many targets to be members, and look like the members in every other way. They are left
 * out where they far outnumber those that watched one target more, since those are mostly real viewers.
 */
function stragglersOf({ members, hits, least }: Group, isAlike: (account: Account) => boolean): Account[] {
  const byHits = Map.groupBy([...hits.keys()].filter(isAlike), (account) => hits.get(account));
  const sizeAt = (count: number): number => sizeOf(byHits.get(count) ?? []);
  let fewest = least;
  while (fewest > 1 && members.length > 0 && sizeAt(fewest - 1) <= 2 * sizeAt(fewest)) fewest--;
  return [...byHits].flatMap(([count = 0, accounts]) => (count >= fewest && count < least ? accounts : []));
}

function measure(group: Group, rest: Rest, isBySameVideos: boolean): MeasuredGroup {
  const { members, targets, hits, least } = group;
  const signals = SIGNALS.map(([signal, pick], place) => {
    const showing = new Set(pick([...hits.keys()], targets, rest.accounts));
    const [figure, usual] = [shareOf(members, showing), rest.usual[place] ?? 0];
    return { showing, evidence: { signal, present: isPresent(figure, usual), figure, usual } };
  });
  const present = signals.filter(({ evidence }) => evidence.present);
  const shows = (some: typeof signals, account: Account): boolean => some.some(({ showing }) => showing.has(account));
  const all = members.concat(stragglersOf(group, (account) => present.length === 0 || shows(present, account)));
  const conclusive = present.filter(({ evidence }) => STATUS_BY_SIGNAL[evidence.signal] === "rejected");
  const onTarget = sum(
    members,
    (account) => account.weight * account.watched.filter((video) => targets.has(video)).length,
  );
  const figure = onTarget / (viewsOf(members) || 1);
  return {
    members: all,
    targets,
    least,
    evidence: [
      { signal: "same_videos", present: isBySameVideos, figure, usual: group.usualShare },
      ...signals.map(({ evidence }) => evidence),
    ],
    proven: new Set(all.filter((account) => shows(conclusive, account))),
  };
}

/** Many accounts on one device are a group, whatever they watch. */
function deviceGroups(accounts: Account[], audiences: Audiences, smallestGroup: number): Group[] {
  return [...Map.groupBy(accounts, ({ device }) => device)]
    .filter(([device, members]) => device && members.length >= smallestGroup)
    .map(([, members]) => {
      const targets = targetsOf(members, audiences);
      return {
        members,
        targets: new Set(targets.map(({ video }) => video)),
        hits: new Map(members.map((account) => [account, 0])),
        least: 0,
        usualShare: sum(targets, ({ usualShare }) => usualShare),
      };
    });
}

/** The groups of at least `smallestGroup` accounts. Two videos make one only with a second signal. */
export function searchWeek(week: Week, smallestGroup: number): MeasuredGroup[] {
  const accounts = [...week.accounts.values()];
  const cohorts = SIGNALS.map(([, pick]) => pick(accounts, EVERY_VIDEO, []));
  const showing = cohorts.map((cohort) => new Set(cohort));
  const unusual = new Set(cohorts.flat());
  const audiences = new Audiences(accounts, week.videos.length, (account) => !unusual.has(account));
  const byVideos = findGroups(audiences, cohorts, smallestGroup).filter(
    ({ members }) => members.length >= FEWEST_SAMPLED,
  );
  const byDevice = deviceGroups(accounts, audiences, smallestGroup);

  const involved = new Set([...byVideos, ...byDevice].flatMap(({ hits }) => [...hits.keys()]));
  const others = accounts.filter((account) => !involved.has(account));
  const rest = { accounts: others, usual: showing.map((some) => shareOf(others, some)) };
  return [
    ...byVideos
      .map((group) => measure(group, rest, true))
      .filter(({ targets, evidence }) => targets.size >= 3 || evidence.filter(({ present }) => present).length >= 2),
    ...byDevice.map((group) => measure(group, rest, false)),
  ].filter(({ members }) => sizeOf(members) >= smallestGroup);
}
