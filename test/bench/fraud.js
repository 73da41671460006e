// npm run bench:fraud -- [rings] [honest] [speed] [--seeds 20] [--first 1001] [--largest 30000] [--views 500000]
// Plants synthetic rings and honest crowds in a site's log, recounts it, and prints the figures as Markdown.
// Any other word picks the rows that have it in their names.
import os from "node:os";
import { daysFrom, HONEST_CROWDS, RING_SHAPES, ringOnSite, SECOND_SIGNALS, traffic } from "../payouts/crowds.js";
import { readArguments } from "./arguments.js";
import { runTrial } from "./fraud-trial.js";
import { measureWeek } from "./fraud-week.js";
import { printTable, whole } from "./table.js";

const options = readArguments({ seeds: 20, first: 1001, largest: 30_000, views: 500_000 });
const SEEDS = Array.from({ length: options.seeds }, (_, index) => options.first + index);
const FIRST_DAY = "2025-03-01";
/** Seeds take these in turn. Small rings are the hard ones, and large ones are slow to run. */
const SIZES = [...Array(9).fill(250), 300, 300, 400, 500, 500, 1000, 1000, 2000, 3000, 10_000, 30_000];
/** Of a ring that replays, or that shows no second signal. */
const LARGEST_OTHER = 3000;

const misses = [];
function miss(what) {
  misses.push(what);
  console.error(`Missed: ${what}`);
}

const percent = (share) => `${(100 * share).toFixed(2)}%`;
const shareOf = (views, isCounted) => views.filter(isCounted).length / (views.length || 1);
const isUnpaid = ({ status }) => status === "open" || status === "rejected";
const isRejected = ({ status }) => status === "rejected";

async function tryRing(seed, shape, accounts, signal) {
  const t = traffic(seed);
  const { ring, honest } = ringOnSite(t, FIRST_DAY, accounts, shape(t), SECOND_SIGNALS[signal]?.(t, accounts));
  const { views, cases } = await runTrial([...ring, ...honest]);
  const members = new Set(ring.map(({ viewer }) => viewer));
  const [own, others] = [true, false].map((side) => views.filter(({ line }) => members.has(line.viewer) === side));
  const targets = own.filter(({ line }) => line.video.startsWith("target"));
  return {
    paid: shareOf(targets, (view) => !isUnpaid(view)),
    withheld: shareOf(others, isUnpaid),
    rejected: others.filter(isRejected).length,
    isNoted: cases.length > 0 && cases.every(({ status }) => status === "noted"),
  };
}

async function ringRow([name, shape], row) {
  const [signalled, plain] = [[], []];
  const signals = Object.keys(SECOND_SIGNALS);
  for (const seed of SEEDS) {
    const signal = signals[(seed + row) % signals.length];
    const size = Math.min(SIZES[seed % SIZES.length], options.largest);
    const trial = await tryRing(seed, shape, signal === "replays" ? Math.min(size, LARGEST_OTHER) : size, signal);
    if (trial.paid >= 0.01 || trial.withheld >= 0.001 || trial.rejected > 0)
      miss(`${name}, seed ${seed}, ${size} accounts, ${signal}: ${JSON.stringify(trial)}`);
    signalled.push(trial);
    plain.push(await tryRing(seed, shape, Math.min(size, LARGEST_OTHER)));
    if (!plain.at(-1).isNoted) miss(`${name}, seed ${seed}, ${size} accounts, no second signal: not noted`);
  }
  const worst = (figure) => Math.max(...signalled.map((trial) => trial[figure]));
  const noted = `${plain.filter(({ isNoted }) => isNoted).length} of ${plain.length}`;
  return [name, percent(worst("paid")), noted, percent(worst("withheld")), whole(worst("rejected"))];
}

/** One seed in five spreads the crowd over three days. */
async function honestRow([name, crowd]) {
  let [withheld, rejected] = [0, 0];
  for (const seed of SEEDS) {
    const [t, days] = [traffic(seed), daysFrom(FIRST_DAY, seed % 5 === 0 ? 3 : 1)];
    const { views } = await runTrial([...t.regulars(days, Math.ceil(2000 / days.length)), ...crowd(t, days)]);
    const share = shareOf(views, isUnpaid);
    if (share >= 0.001 || views.some(isRejected)) miss(`${name}, seed ${seed}: ${percent(share)} unpaid`);
    withheld = Math.max(withheld, share);
    rejected += views.filter(isRejected).length;
  }
  return [name, percent(withheld), whole(rejected)];
}

async function printRows(part, headings, kinds, toRow) {
  const rows = [];
  for (const [row, kind] of Object.entries(kinds).entries()) {
    if (!options.wanted(`${part} ${kind[0]}`)) continue;
    rows.push(await toRow(kind, row));
    console.error(rows.at(-1).join(", "));
  }
  if (rows.length > 0) printTable(headings, rows);
}

const RING_HEADINGS = [
  "Ring",
  "Target views paid",
  "Noted, with no second signal",
  "Honest views withheld",
  "Rejected",
];
await printRows("rings", RING_HEADINGS, RING_SHAPES, ringRow);
await printRows("honest", ["Honest crowd", "Views withheld", "Rejected"], HONEST_CROWDS, honestRow);
if (options.wanted("speed") && !(await measureWeek(options.views))) miss("A billion views pass a limit.");

console.log(
  `\nThe worst of seeds ${SEEDS[0]} to ${SEEDS.at(-1)}. ${os.cpus()[0].model}, Node ${process.versions.node}.`,
);
for (const what of misses) console.log(`Missed: ${what}`);
process.exitCode = misses.length > 0 ? 1 : 0;
