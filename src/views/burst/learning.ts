// What the baseline learns while there are holds.
import { covers, type Source } from "../hold-scope.ts";
import { type Baseline, learn } from "./baseline.ts";
import type { Cell } from "./cells.ts";
import type { Hold } from "./hold.ts";
import { DOMINANT_SHARE } from "./unusual.ts";

/** The share that the unheld sources are taken to have at the least, so that a few views cannot stand for very many. */
const LEAST_UNHELD_SHARE = 0.05;

/** Credits `views` to what a hold covers, evenly. */
function credit(baseline: Baseline, second: number, { scope }: Hold, views: number): void {
  const prefixes = scope.wideFromSecond === null ? scope.prefixes : [""];
  for (const prefix of prefixes) learn(baseline, second, { network: scope.network, prefix }, views / prefixes.length);
}

/** Learns one second's views, unless they are suspect. */
export function learnSecond(baseline: Baseline, holds: Hold[], second: number, cells: Cell[]): void {
  const suspects = holds.filter(({ status }) => status !== "released");
  const suspectOver = (source: Source): Hold | undefined => suspects.find(({ scope }) => covers(scope, source, second));
  let learned = 0;
  for (const cell of cells) {
    const hold = suspectOver(cell);
    if (hold) hold.unlearned += cell.views;
    else {
      learn(baseline, second, cell, cell.views);
      learned += cell.views;
    }
  }
  if (learned === 0) return;
  // A held source keeps the share it had, or its honest viewers would look new once the attack ends.
  const kept = suspects.filter((hold) => {
    const {
      network,
      prefixes: [prefix = ""],
    } = hold.scope;
    return hold.share > 0 && hold.share < DOMINANT_SHARE && suspectOver({ network, prefix }) === hold;
  });
  const unheldShare = Math.max(
    LEAST_UNHELD_SHARE,
    kept.reduce((rest, { share }) => rest - share, 1),
  );
  for (const hold of kept) credit(baseline, second, hold, (learned * hold.share) / unheldShare);
}

/** Learns what a hold kept out of the baseline, once it is released. */
export function learnReleased(baseline: Baseline, hold: Hold): void {
  if (hold.status !== "released" || hold.unlearned === 0) return;
  credit(baseline, Math.max(baseline.atSecond, hold.openedSecond), hold, hold.unlearned);
  hold.unlearned = 0;
}
