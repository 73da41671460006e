// From groups of suspect videos to rings, and from rings to the views of their members.
import { logEvent } from "../../../platform/runtime/log.ts";
import { memberThreshold, overlapsOf } from "../../rules/rings/members.ts";
import type { Suspects } from "../../rules/rings/targets.ts";
import { Counts, WHOLE_DAY } from "../output.ts";
import { noteKey, readRecord, ringsKey, writeRecord } from "../records.ts";
import { parseNewcomer } from "./newcomer-line.ts";
import { type Stage, sumCounts, type TaskContext } from "./stage.ts";

interface Ring {
  videos: string[];
  /** A new account that watched this many of them is a member. */
  least: number;
}

const readSuspects = ({ env, run }: TaskContext): Promise<Suspects<string>[]> =>
  readRecord(env.VIEW_LOG, noteKey(run.id, "suspects"));

export const overlapStage: Stage = {
  input: "newcomers",
  shownAs: "rings",
  needs: "suspects",
  async reduce(lines, context) {
    const suspects = await readSuspects(context);
    const groupOf = new Map(suspects.flatMap(({ videos }, group) => videos.map((video) => [video, group])));
    const overlaps = context.output.counts("overlaps");
    for (const line of lines) {
      for (const [group, watched] of overlapsOf(parseNewcomer(line).videos, groupOf)) {
        overlaps.add(WHOLE_DAY, `${group}:${watched}`);
      }
    }
  },
};

export const ringStage: Stage = {
  input: "overlaps",
  shownAs: "rings",
  combine: sumCounts,
  async reduce(lines, context) {
    const { env, run } = context;
    const counts = Counts.of(lines);
    const rings = (await readSuspects(context)).flatMap((suspects, group): Ring[] => {
      const { videos } = suspects;
      const accounts = Array.from({ length: videos.length + 1 }, (_, n) => counts.get(WHOLE_DAY, `${group}:${n}`));
      const least = memberThreshold(suspects, accounts, run.rules.ringAccounts);
      return least === undefined ? [] : [{ videos: videos.map(decodeURIComponent), least }];
    });
    await writeRecord(env.VIEW_LOG, ringsKey(run.id), rings);
    if (rings.length > 0) logEvent("rings_found", { recount: run.id, rings: rings.length });
  },
};

/** A member is not a person, so its cover is dropped with its views of the targets. */
export const memberStage: Stage = {
  input: "newcomers",
  shownAs: "count",
  async reduce(lines, { env, run, output }) {
    const rings = await readRecord<Ring[]>(env.VIEW_LOG, ringsKey(run.id));
    const ringOf = new Map(rings.flatMap((ring) => ring.videos.map((video) => [encodeURIComponent(video), ring])));
    const outcomes = output.counts("outcomes");
    for (const line of lines) {
      const { views, videos } = parseNewcomer(line);
      const isMember = [...overlapsOf(videos, ringOf)].some(([{ least }, watched]) => watched >= least);
      for (const [video, outcome] of views) if (outcome) outcomes.add(video, isMember ? "ring" : outcome);
    }
  },
};
