import type { CaseStatus } from "../cases/schemas.ts";
import type { CaseInWeek } from "./cases.ts";
import type { AccountDay } from "./groups/week.ts";
import { gravityOf, STATUS_BY_SIGNAL, statusOf } from "./status.ts";

/** Some accounts of a case, and what becomes of their views on one day. A run stores these, for audits too. */
export interface AppliedCase {
  id: string;
  status: CaseStatus;
  /** The targets. */
  videos: string[];
  members: string[];
  /** If set, any other account that watched this many of the targets that day is a member too. */
  least: number | null;
}

/**
 * Without a verdict, only accounts that show a conclusive signal themselves are rejected, and the rest are judged by the
 * other signals. Unless the day `isWhole`, accounts that its sample left out are members by the targets they watched.
 */
export function toApplied(known: CaseInWeek, promoted: ReadonlySet<string>, isWhole: boolean): AppliedCase[] {
  const { id, status, signals, verdict, least } = known.record;
  const lesserSignals = signals.filter((signal) => STATUS_BY_SIGNAL[signal] !== "rejected");
  const isOnlyNew = status === "open" && signals.every((signal) => ["same_videos", "new_accounts"].includes(signal));
  const videos = known.record.videos.filter((video) => !(isOnlyNew && promoted.has(video)));
  const listed = (isProven: boolean): string[] =>
    [...known.members].filter((account) => known.proven.has(account) === isProven).map(({ viewer }) => viewer);
  const parts: AppliedCase[] = [
    { id, videos, status, members: listed(true), least: null },
    { id, videos, status: statusOf(lesserSignals, verdict), members: listed(false), least: null },
    {
      id,
      videos,
      status: status === "rejected" && !verdict ? "open" : status,
      members: [],
      least: isWhole ? null : least,
    },
  ];
  return parts.filter((part) => part.members.length > 0 || part.least);
}

/** `status` decides a view's pay. `caseId` is set if the view is of that case's target. */
export interface Judgement {
  status?: CaseStatus;
  caseId?: string;
}

const NO_CASE = (): Judgement => ({});

/** Prepares once, then for each account, and then judges each of its videos. The gravest case has the view. */
export function caseJudge(applied: AppliedCase[]): (day: AccountDay) => (video: string) => Judgement {
  const cases = applied.map((found) => ({ ...found, targets: new Set(found.videos) }));
  const byMember = new Map<string, typeof cases>();
  const byTarget = new Map<string, typeof cases>();
  for (const found of cases) {
    for (const viewer of found.members) byMember.set(viewer, [...(byMember.get(viewer) ?? []), found]);
    if (found.least) for (const video of found.videos) byTarget.set(video, [...(byTarget.get(video) ?? []), found]);
  }

  return ({ viewer, videos }) => {
    if (!byMember.has(viewer) && !videos.some((video) => byTarget.has(video))) return NO_CASE;
    const hits = videos.flatMap((video) => byTarget.get(video) ?? []);
    const listed = byMember.get(viewer) ?? [];
    const unlisted = [...Map.groupBy(hits, (found) => found)].flatMap(([found, { length }]) =>
      length >= (found.least ?? 0) ? [found] : [],
    );
    const own = [...listed, ...unlisted].sort((a, b) => gravityOf(b.status) - gravityOf(a.status));
    return (video) => {
      const onTarget = own.find(({ targets }) => targets.has(video));
      if (own[0]?.status !== "rejected") return { status: onTarget?.status, caseId: onTarget?.id };
      return { status: "rejected", caseId: onTarget?.status === "rejected" ? onTarget.id : undefined };
    };
  };
}
