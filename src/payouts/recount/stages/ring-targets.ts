// From each video's audience to the groups of videos that the same new accounts watch.
import { MAX_PAIRED_VIDEOS, MAX_RING_LINKS, MAX_RING_VIDEOS } from "../../../platform/bounds/cases.ts";
import { TASK_BYTES } from "../../../platform/bounds/recount.ts";
import { logEvent } from "../../../platform/runtime/log.ts";
import { batches } from "../../batches.ts";
import { type Audience, couldBeTarget, establishedPerNewcomer } from "../../rules/rings/audiences.ts";
import { closeness, type Link, LOOSE } from "../../rules/rings/links.ts";
import { findSuspects } from "../../rules/rings/targets.ts";
import { Counts, WHOLE_DAY } from "../output.ts";
import { noteKey, readRecord, writeRecord } from "../records.ts";
import { parseNewcomer } from "./newcomer-line.ts";
import { type Stage, sumCounts, type TaskContext } from "./stage.ts";

interface Candidate extends Audience {
  video: string;
}

interface Shortlist {
  /** The most suspect first. */
  videos: Candidate[];
  establishedAccounts: number;
}

const readShortlist = ({ env, run }: TaskContext): Promise<Shortlist> =>
  readRecord(env.VIEW_LOG, noteKey(run.id, "shortlist"));

/** A line that sorts by `rank`, lowest first. All such lines share a key, so they meet in one task. */
const rankedLine = (rank: number, ...fields: (string | number)[]): string =>
  [WHOLE_DAY, rank.toFixed(6).padStart(20, "0"), ...fields].join(" ");

/** The first of some ranked lines: few enough that those of several tasks fit in one. */
function firstRanked(lines: string[], most: number): string[] {
  const [first = []] = batches(lines.sort(), ({ length }) => length, TASK_BYTES / 3, most);
  if (first.length < lines.length) logEvent("ring_search_narrowed", { kept: first.length, of: lines.length });
  return first;
}

export const audienceStage: Stage = {
  input: "audiences",
  shownAs: "rings",
  combine: sumCounts,
  reduce(lines, { run, output }) {
    const counts = Counts.of(lines);
    const candidates = output.lines("candidates");
    for (const [video, label, count] of counts) {
      if (video === WHOLE_DAY) candidates.push(rankedLine(0, WHOLE_DAY, 0, count));
      if (label !== "newcomers") continue;
      const audience = { newcomers: count, established: counts.get(video, "established") };
      if (!couldBeTarget(audience, run.rules.ringAccounts)) continue;
      candidates.push(rankedLine(1 + establishedPerNewcomer(audience), video, count, audience.established));
    }
  },
};

export const shortlistStage: Stage = {
  input: "candidates",
  shownAs: "rings",
  combine: (lines) => firstRanked(lines, MAX_RING_VIDEOS),
  async reduce(lines, { env, run }) {
    const shortlist: Shortlist = { videos: [], establishedAccounts: 0 };
    for (const line of firstRanked(lines, MAX_RING_VIDEOS)) {
      const [, , video = "", newcomers, established] = line.split(" ");
      if (video === WHOLE_DAY) shortlist.establishedAccounts = Number(established);
      else shortlist.videos.push({ video, newcomers: Number(newcomers), established: Number(established) });
    }
    if (shortlist.videos.length > 1) await writeRecord(env.VIEW_LOG, noteKey(run.id, "shortlist"), shortlist);
  },
};

/** Two videos as one number, made of their places in the shortlist. */
const toPair = (first: number, second: number): number => first * MAX_RING_VIDEOS + second;

function toLink({ videos }: Shortlist, pair: number, shared: number): Link<Candidate> {
  const both = [videos[Math.floor(pair / MAX_RING_VIDEOS)], videos[pair % MAX_RING_VIDEOS]];
  return { videos: both as [Candidate, Candidate], shared };
}

/** Tasks are cut by bytes. The label's length keeps the pairs in one to a number that its maps can hold. */
const PAIR_LABEL = "accounts_that_watched_both";
const PAIRS_PER_FILE = 200_000;

export const pairStage: Stage = {
  input: "newcomers",
  shownAs: "rings",
  needs: "shortlist",
  async reduce(lines, context) {
    const placeOf = new Map((await readShortlist(context)).videos.map(({ video }, place) => [video, place]));
    const pairs: number[] = [];
    for (const line of lines) {
      const places = [...parseNewcomer(line).videos].flatMap((video) => placeOf.get(video) ?? []);
      const paired = places.sort((a, b) => a - b).slice(0, MAX_PAIRED_VIDEOS);
      for (const first of paired) for (const second of paired) if (first < second) pairs.push(toPair(first, second));
    }
    // Most pairs can be different, and a sorted array counts them in far less memory than a map.
    const sorted = Uint32Array.from(pairs.splice(0)).sort();
    const counted = context.output.lines("pairs");
    for (let from = 0, to = 0; from < sorted.length; from = to) {
      while (sorted[to] === sorted[from]) to++;
      if (counted.push([sorted[from], PAIR_LABEL, to - from].join(" ")) === PAIRS_PER_FILE)
        await context.output.flush();
    }
  },
};

export const linkStage: Stage = {
  input: "pairs",
  shownAs: "rings",
  combine: sumCounts,
  async reduce(lines, context) {
    const shortlist = await readShortlist(context);
    for (const [pair, , shared] of Counts.of(lines)) {
      const close = closeness(toLink(shortlist, Number(pair), shared));
      if (close >= LOOSE) context.output.lines("links").push(rankedLine(1 - close, pair, shared));
    }
  },
};

export const suspectStage: Stage = {
  input: "links",
  shownAs: "rings",
  combine: (lines) => firstRanked(lines, MAX_RING_LINKS),
  async reduce(lines, context) {
    const { env, run } = context;
    const shortlist = await readShortlist(context);
    const links = firstRanked(lines, MAX_RING_LINKS).map((line) => {
      const [, , pair, shared] = line.split(" ");
      return toLink(shortlist, Number(pair), Number(shared));
    });
    const groups = findSuspects(links, shortlist.establishedAccounts, run.rules.ringAccounts);
    const suspects = groups.map(({ videos, tight }) => ({ videos: videos.map(({ video }) => video), tight }));
    if (suspects.length > 0) await writeRecord(env.VIEW_LOG, noteKey(run.id, "suspects"), suspects);
  },
};
