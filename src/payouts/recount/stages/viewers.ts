// Settles each viewer's day, but for what needs other viewers: the address cap, and whether a new account is in a ring.
import { pseudonym } from "../../../platform/crypto/pseudonym.ts";
import { hourOf } from "../../../platform/time.ts";
import { readHolders } from "../../ledger/owners-store.ts";
import { settleOwnView } from "../../rules/own-views.ts";
import { firstInHour } from "../../rules/repeats.ts";
import { withinViewerCap } from "../../rules/viewer-cap.ts";
import { type Output, WHOLE_DAY } from "../output.ts";
import { newcomerLine } from "./newcomer-line.ts";
import { keyOf, type Stage, type TaskContext } from "./stage.ts";
import { ANONYMOUS, NEWCOMER, parseView, videoOf, WITNESS, type WorkView } from "./view-line.ts";

/** More than enough of an account's dropped views to place it in a ring. */
const MOST_WITNESSES = 100;

/** Yields each viewer with the views that pass the hourly rules, and with its earliest witnesses. */
function* viewersOf(lines: string[], output: Output): Generator<[string, WorkView[], WorkView[]]> {
  const outcomes = output.counts("outcomes");
  const dropRepeat = ({ video }: WorkView): void => outcomes.add(video, "repeat_in_hour");
  const dropExcess = ({ video }: WorkView): void => outcomes.add(video, "viewer_cap");
  for (const [viewer, own] of Map.groupBy(lines, keyOf)) {
    const all = own.sort().map(parseView);
    const views = all.filter(({ kind }) => kind !== WITNESS);
    const witnesses = all.filter(({ kind }) => kind === WITNESS).slice(0, MOST_WITNESSES);
    yield [viewer, withinViewerCap(firstInHour(views, dropRepeat), dropExcess), witnesses];
  }
}

/** Each video's creator, by the pseudonym that they have as a viewer. */
async function ownersOf(lines: string[], { env, run }: TaskContext): Promise<Map<string, string>> {
  const videos = new Set<string>();
  for (const line of lines) videos.add(videoOf(line));
  const owners = new Map<string, string>();
  const viewers = new Map<string, string>();
  for await (const some of readHolders(env.DB, run, videos)) {
    for (const {
      video,
      creators: [creator = ""],
    } of some) {
      const viewer = viewers.get(creator) ?? (await pseudonym(env, "viewer", creator));
      viewers.set(creator, viewer);
      owners.set(video, viewer);
    }
  }
  return owners;
}

export const viewerStage: Stage = {
  input: "viewers",
  shownAs: "shuffle",
  queries: true,
  // A view that the hourly rules drop among some of a viewer's views would also be dropped among all of them.
  combine: (lines, output) =>
    [...viewersOf(lines, output)].flatMap(([, views, witnesses]) => [...views, ...witnesses].map(({ line }) => line)),
  async reduce(lines, context) {
    const { output } = context;
    const owners = await ownersOf(lines, context);
    const outcomes = output.counts("outcomes");
    const audiences = output.counts("audiences");
    const addresses = output.counts("addresses");

    for (const [viewer, views, witnesses] of viewersOf(lines, output)) {
      const isNew = witnesses.length > 0 || views.some(({ kind }) => kind === NEWCOMER);
      const waiting: [string, string][] = witnesses.map(({ video }) => [video, ""]);
      const watched = new Set(witnesses.map(({ video }) => video));
      for (const { video, kind, address, atMs } of views) {
        if (kind === ANONYMOUS) {
          addresses.add(`${address}:${hourOf(atMs)}:${video}`, "views");
          continue;
        }
        watched.add(video);
        const outcome = settleOwnView(viewer, video, owners);
        if (isNew) waiting.push([video, outcome]);
        else outcomes.add(video, outcome);
      }
      for (const video of watched) audiences.add(video, isNew ? "newcomers" : "established");
      if (isNew) output.lines("newcomers").push(newcomerLine(viewer, waiting));
      else if (watched.size > 0) audiences.add(WHOLE_DAY, "established");
    }
  },
};
