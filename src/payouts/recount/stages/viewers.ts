// Applies the rules about one viewer's day, and sums up each account's day for the search for fraud.
import { pseudonym } from "../../../platform/crypto/pseudonym.ts";
import { hourOf, secondOf } from "../../../platform/time.ts";
import { readHolders } from "../../ledger/owners-store.ts";
import type { AccountDay } from "../../rules/groups/week.ts";
import { judgeHours } from "../../rules/hourly.ts";
import { audiencesOf } from "../../rules/sampling.ts";
import { accountLine, audienceLine, type WaitingView } from "../lines/accounts.ts";
import { keyOf, WHOLE_DAY } from "../lines/codec.ts";
import { hourKey } from "../lines/counts.ts";
import { viewLine, type WorkView } from "../lines/views.ts";
import type { Output } from "../output.ts";
import type { Stage, TaskContext } from "./stage.ts";

const keyOfHour = ({ viewer, atMs, video }: WorkView): string =>
  hourKey.encode({ source: viewer, hour: hourOf(atMs), video });

/**
 * Returns those of a viewer's views that pass the hourly rules, and adds the rest to `counts`.
 *
 * A view past the hour's cap may yet prove to repeat one in another task, so the stage `excess` gives it its reason.
 * With `isPart`, one such view of each hour goes on instead, so that the last task knows that the hour was full.
 */
function applyHourlyRules(views: WorkView[], isPart: boolean, counts?: Output["counts"]): WorkView[] {
  const passed: WorkView[] = [];
  for (const { kept, excess, repeats } of judgeHours(views)) {
    for (const view of kept) passed.push(view);
    for (const { video } of repeats) counts?.outcomes.add(video, "repeat_in_hour");
    if (excess.length === 0) continue;
    // Some plays of a full hour may have been lost to another task, so none of its repeats is evidence.
    for (const view of kept) view.plays = 1;
    if (isPart) passed.push(...excess.splice(0, 1));
    else for (const view of kept) counts?.excess.add(keyOfHour(view), "kept");
    for (const view of excess) counts?.excess.add(keyOfHour(view), "excess");
  }
  return passed;
}

/** Yields each viewer's views that pass, in time order. Those that were dropped earlier are thinned out separately. */
function* viewersOf(lines: string[], { counts }: Output, isPart: boolean): Generator<WorkView[]> {
  for (const own of Map.groupBy(lines, keyOf).values()) {
    const all = own.sort().map(viewLine.decode);
    const dropped = all.filter((view) => view.dropped);
    if (dropped.length === 0) yield applyHourlyRules(all, isPart, counts);
    else {
      const counted = applyHourlyRules(
        all.filter((view) => !view.dropped),
        isPart,
        counts,
      );
      yield [...counted, ...applyHourlyRules(dropped, isPart)].sort((a, b) => a.atMs - b.atMs);
    }
  }
}

/** Those who are paid for each video, by the pseudonyms that they have as viewers. */
async function holdersOf(lines: string[], { env, run }: TaskContext): Promise<Map<string, string[]>> {
  const videos = new Set<string>();
  for (const line of lines) videos.add(viewLine.videoOf(line));
  const holders = new Map<string, string[]>();
  const pseudonyms = new Map<string, string>();
  for await (const some of readHolders(env.DB, run, videos)) {
    for (const { video, creators } of some) {
      for (const creator of creators)
        if (!pseudonyms.has(creator)) pseudonyms.set(creator, await pseudonym(env, "viewer", creator));
      holders.set(
        video,
        creators.map((creator) => pseudonyms.get(creator) ?? ""),
      );
    }
  }
  return holders;
}

/** Sums up one account's views, which are in time order, under the device and address of the first. */
function toAccount({ viewer, device, address }: WorkView, own: WorkView[], holders: Map<string, string[]>) {
  const day: AccountDay = { viewer, isNew: false, device, address, videos: [], seconds: [], plays: [] };
  const views: WaitingView[] = [];
  const places = new Map<string, number>();
  for (const view of own) {
    const place = places.get(view.video) ?? places.size;
    places.set(view.video, place);
    day.isNew ||= view.isNew;
    day.videos[place] = view.video;
    day.seconds[place] ??= secondOf(view.atMs);
    day.plays[place] = (day.plays[place] ?? 0) + view.plays;
    const isOwn = view.own || holders.get(view.video)?.includes(viewer);
    if (!view.dropped) views.push([place, view.country, isOwn ? 1 : 0]);
  }
  return { day, views };
}

export const viewerStage: Stage = {
  input: "viewers",
  shownAs: "shuffle",
  queries: true,
  // A view that the hourly rules drop among some of a viewer's views would also be dropped among all of them.
  combine: (lines, output) => [...viewersOf(lines, output, true)].flat().map(viewLine.encode),
  async reduce(lines, context) {
    const { output } = context;
    const holders = await holdersOf(lines, context);

    const days: AccountDay[] = [];
    for (const views of viewersOf(lines, output, false)) {
      const signedIn = views.filter(({ anonymous }) => !anonymous);
      for (const { anonymous, address, atMs, video, country } of views)
        if (anonymous)
          output.counts.addresses.add(hourKey.encode({ source: address, hour: hourOf(atMs), video }), country);
      if (!signedIn[0]) continue;
      const account = toAccount(signedIn[0], signedIn, holders);
      output.lines.accounts.push(accountLine.encode(account));
      days.push(account.day);
    }
    const total = { key: WHOLE_DAY, accounts: days.length, glimpses: [] };
    output.lines.audiences = [total, ...audiencesOf(days)].map(audienceLine.encode);
  },
};
