import { dayOf, HOUR } from "../time.js";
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

const payable = (real, owners) => real.filter(({ video, viewer }) => owners[video] !== viewer);

export function checkRuns(runs, real, owners, lines) {
  for (const { day, final, ...run } of runs) {
    claim(final, `Rule 7: the recount of ${day} was not final`);
    claimEqual(
      run.logged,
      lines.filter(({ at }) => at.startsWith(day)).length,
      `Rule 7: the lines recounted for ${day}`,
    );
    claimEqual(
      run.payable,
      payable(real, owners).filter((view) => view.day === day).length,
      `Rule 7: the payable views of ${day}`,
    );
  }
}

/** `closed` is the first month's statement as it was when it closed, if it has. */
export function checkStatements([first, second], closed, real, owners, microsPerView) {
  if (closed) claimEqual(JSON.stringify(first), JSON.stringify(closed), "Rule 7: the closed month");
  for (const { creator } of [...first.creators, ...second.creators]) {
    claim(
      Object.values(owners).includes(creator),
      `Rule 7: ${creator} is paid for a day on which another owned the video`,
    );
  }

  for (const [video, creator] of Object.entries(owners)) {
    const none = {
      views: 0,
      micros: 0,
      adjustmentMicros: 0,
      carriedInMicros: 0,
      payMinorUnits: 0,
      carriedOutMicros: 0,
    };
    const rows = [first, second].map(({ creators }) => creators.find((row) => row.creator === creator) ?? none);
    const earned = [first, second].map(
      ({ month }) => payable(real, owners).filter((view) => view.video === video && view.day.startsWith(month)).length,
    );
    const inFirst = closed ? rows[0].views : earned[0];
    const expected = [
      { views: inFirst, adjusted: 0, carriedInMicros: 0 },
      {
        views: sum(earned) - inFirst,
        adjusted: earned[0] - inFirst,
        carriedInMicros: closed ? rows[0].carriedOutMicros : 0,
      },
    ];
    for (const [index, { views, adjusted, carriedInMicros }] of expected.entries()) {
      const micros = views * microsPerView;
      const payMinorUnits = Math.floor(Math.max(0, micros + carriedInMicros) / MICROS_PER_CENT);
      const carriedOutMicros = micros + carriedInMicros - payMinorUnits * MICROS_PER_CENT;
      const row = {
        views,
        micros,
        adjustmentMicros: adjusted * microsPerView,
        carriedInMicros,
        payMinorUnits,
        carriedOutMicros,
      };
      for (const [field, value] of Object.entries(row))
        claimEqual(rows[index][field], value, `Rule 7: ${field} of ${creator} in month ${index + 1}`);
    }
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

export function checkAppendOnly(before, after) {
  const kept = new Set(after.map((entry) => JSON.stringify(entry)));
  claim(
    before.every((entry) => kept.has(JSON.stringify(entry))),
    "Rule 7: a ledger entry was changed or removed",
  );
}
