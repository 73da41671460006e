import { dayOf, HOUR } from "../time.js";
import { countryOf } from "../traffic/views.js";
import { claim, claimEqual, sum } from "./claims.js";
import { holdOver } from "./views.js";

const MICROS_PER_CENT = 10_000;

/** One entry for each viewer, video and hour with a view that no rejected hold covers and no bot gave. */
export function realViews(logged, imported, holds, bots) {
  const views = [
    ...logged.filter(({ line }) => holdOver(holds, line)?.status !== "rejected").map(({ play }) => play),
    ...imported.map((view) => ({ ...view, startMs: Date.parse(view.at) })),
  ];
  const entries = views
    .filter(({ viewer }) => !bots.has(viewer))
    .map(({ video, viewer, startMs }) => [
      `${video} ${viewer} ${Math.floor(startMs / HOUR)}`,
      { video, viewer, day: dayOf(startMs) },
    ]);
  return [...new Map(entries).values()];
}

/** A view by any holder of its video earns nothing. */
const payable = (real, termsByDay) =>
  real.filter(({ video, viewer, day }) => !(viewer in termsByDay[day].holders[video]));

/** Of the entries that match and have begun, the most specific wins, and then the latest. */
function rateFor({ rates, microsPerView }, creator, { viewer, day }) {
  const specificity = (rate) => (rate.creator ? 2 : 0) + (rate.country ? 1 : 0);
  const matching = rates
    .filter((rate) => rate.from <= day && [undefined, creator].includes(rate.creator))
    .filter((rate) => [undefined, countryOf(viewer)].includes(rate.country))
    .sort((a, b) => specificity(a) - specificity(b) || a.from.localeCompare(b.from));
  return matching.at(-1)?.microsPerView ?? microsPerView;
}

/** A creator's views and micros on one day. Each video's share is rounded down. */
function earnedOn(day, creator, real, termsByDay) {
  const terms = termsByDay[day];
  const byVideo = Object.entries(terms.holders)
    .filter(([, percents]) => creator in percents)
    .map(([video, percents]) => {
      const views = payable(real, termsByDay).filter((view) => view.video === video && view.day === day);
      const whole = sum(views, (view) => rateFor(terms, creator, view));
      return { views: views.length, micros: Math.floor((whole * percents[creator]) / 100) };
    });
  return { views: sum(byVideo, ({ views }) => views), micros: sum(byVideo, ({ micros }) => micros) };
}

export function checkRuns(runs, real, { termsByDay }, lines) {
  for (const { day, final, ...run } of runs) {
    claim(final, `Rule 7: the recount of ${day} was not final`);
    const logged = lines.filter(({ at }) => at.startsWith(day)).length;
    claimEqual(run.logged, logged, `Rule 7: the lines recounted for ${day}`);
    const views = payable(real, termsByDay).filter((view) => view.day === day).length;
    claimEqual(run.payable, views, `Rule 7: the payable views of ${day}`);
  }
}

const NO_ROW = {
  views: 0,
  micros: 0,
  adjustmentMicros: 0,
  manualMicros: 0,
  carriedInMicros: 0,
  payMinorUnits: 0,
  carriedOutMicros: 0,
};

function withPayment(row, minimumMinorUnits) {
  const dueMicros = row.micros + row.carriedInMicros;
  const cents = Math.floor(Math.max(0, dueMicros) / MICROS_PER_CENT);
  const payMinorUnits = cents < minimumMinorUnits ? 0 : cents;
  return { ...row, payMinorUnits, carriedOutMicros: dueMicros - payMinorUnits * MICROS_PER_CENT };
}

/**
 * Each of the two months has one day. `closed` is the first month's statement as it was when it closed, if it has.
 * Whatever its day has earned since then, up or down, must be in the second.
 */
export function checkStatements(statements, real, { closed, termsByDay, adjustments, minimumMinorUnits }) {
  const figuresOf = ({ creators, totals, closedAt }) => JSON.stringify({ creators, totals, closedAt });
  if (closed) claimEqual(figuresOf(statements[0]), figuresOf(closed), "Rule 7: the closed month");
  const creators = new Set([
    ...statements.flatMap(({ creators }) => creators.map(({ creator }) => creator)),
    ...Object.values(termsByDay).flatMap(({ holders }) => Object.values(holders).flatMap(Object.keys)),
    ...adjustments.map(({ creator }) => creator),
  ]);
  for (const creator of creators) {
    const rows = statements.map(({ creators }) => creators.find((row) => row.creator === creator) ?? NO_ROW);
    const earned = Object.keys(termsByDay).map((day) => earnedOn(day, creator, real, termsByDay));
    const manual = statements.map(({ month }) =>
      sum(
        adjustments.filter((each) => each.creator === creator && each.month === month),
        ({ micros }) => micros,
      ),
    );
    const first = closed ? { views: rows[0].views, micros: rows[0].micros - manual[0] } : earned[0];
    const adjustmentMicros = earned[0].micros - first.micros;
    const expected = [
      { views: first.views, micros: first.micros + manual[0], adjustmentMicros: 0, carriedInMicros: 0 },
      {
        views: earned[0].views + earned[1].views - first.views,
        micros: earned[1].micros + adjustmentMicros + manual[1],
        adjustmentMicros,
        carriedInMicros: closed ? rows[0].carriedOutMicros : 0,
      },
    ];
    for (const [index, row] of expected.entries()) {
      for (const [field, value] of Object.entries(
        withPayment({ ...row, manualMicros: manual[index] }, minimumMinorUnits),
      ))
        claimEqual(rows[index][field], value, `Rule 7: ${field} of ${creator} in month ${index + 1}`);
    }
    const paidMicros = MICROS_PER_CENT * sum(rows, ({ payMinorUnits }) => payMinorUnits);
    const carriedMicros = sum(rows.slice(closed ? 1 : 0), ({ carriedOutMicros }) => carriedOutMicros);
    const earnedMicros = sum(earned, ({ micros }) => micros) + sum(manual);
    claimEqual(paidMicros + carriedMicros, earnedMicros, `Rule 7: what ${creator} is paid and carries`);
  }
}

export function checkFinalCounts(details, real) {
  for (const [video, { views }] of Object.entries(details)) {
    claimEqual(
      views,
      real.filter((view) => view.video === video).length,
      `Rule 7: the final public count of "${video}"`,
    );
  }
}

/** Each row's entries add up to it, and an entry that was once listed stays as it was. */
export function checkEntries(before, now) {
  for (const { month, row, entries } of now) {
    for (const field of ["views", "micros"])
      claimEqual(
        sum(entries, (entry) => entry[field]),
        row[field],
        `Rule 7: the ${field} in the entries of ${row.creator} in ${month}`,
      );
  }
  const texts = (rows) =>
    rows.flatMap(({ month, row, entries }) => entries.map((entry) => JSON.stringify([month, row.creator, entry])));
  const lost = texts(before).find((text) => !texts(now).includes(text));
  claim(!lost, `Rule 7: a ledger entry was changed or removed: ${lost}`);
}
