import { HOUR, SECOND } from "../time.js";
import { claim, claimEqual, claimWithin, sum } from "./claims.js";

/** A log line's id is these bytes of its token. */
const idOf = ({ token }) => Buffer.from(token, "base64url").toString("hex", 3, 15);

function checkAnswers({ startMs, answers }, skewMs) {
  for (const { status, sentMs, doneMs } of answers) {
    const [youngestMs, oldestMs] = [sentMs - skewMs - startMs, doneMs + skewMs - startMs];
    const fits = {
      202: oldestMs >= 30 * SECOND && youngestMs < HOUR,
      410: oldestMs >= HOUR,
      425: youngestMs < 30 * SECOND,
    };
    claim(fits[status], `Rule 4: a token that was ${sentMs - startMs} ms old was answered ${status}`);
  }
}

/** Checks that each viewer, video and hour is in the log once, and returns those lines with their plays. */
export function checkLog(plays, lines, { skewMs, mayRepeatLines }) {
  const distinct = [...new Map(lines.map((line) => [line.id, line])).values()];
  if (!mayRepeatLines) claimEqual(lines.length, distinct.length, "Rule 5: the number of log lines");
  const views = distinct.map((line) => ({ line, play: plays.find((play) => idOf(play) === line.id) }));
  for (const { line, play } of views) {
    claim(play && !play.bot && play.answers.length > 0, "Rule 5: the log holds a view that no person reported");
    claim(
      line.video === play.video && Date.parse(line.at) === play.startMs,
      "Rule 1: a log line differs from its play",
    );
  }

  for (const play of plays) checkAnswers(play, skewMs);
  const people = plays.filter(({ bot }) => !bot);
  for (const [name, group] of Map.groupBy(
    people,
    ({ video, viewer, startMs }) => `${viewer} on ${video} in hour ${Math.floor(startMs / HOUR)}`,
  )) {
    const answers = group.flatMap((play) => play.answers);
    const least = answers.some(({ status }) => status === 202) ? 1 : 0;
    const most = least || answers.some(({ unsure }) => unsure) ? 1 : 0;
    claimWithin(
      views.filter(({ play }) => group.includes(play)).length,
      least,
      most,
      `Rules 1 and 5: the logged views of ${name}`,
    );
  }
  return views;
}

function covers(hold, { video, network, prefix, receivedAt }) {
  if (hold.video !== video || hold.network !== `AS${network}` || !receivedAt) return false;
  const second = `${receivedAt.slice(0, 19)}.000Z`;
  if (second < hold.from || (hold.until && second > hold.until)) return false;
  return hold.prefixes.includes(prefix) || (hold.wholeNetworkFrom !== null && second >= hold.wholeNetworkFrom);
}

/** Of the holds that cover a view, the one that opened first has it. */
export const holdOver = (holds, line) =>
  holds
    .toSorted((a, b) => a.openedAt.localeCompare(b.openedAt) || a.id.localeCompare(b.id))
    .find((hold) => covers(hold, line));

/** Once all is quiet, every logged view is either public or rejected, and only a hold's own views are rejected. */
export function checkLiveCounts(views, counts, details, holds, verdicts) {
  for (const hold of holds) {
    claim(hold.status !== "open" && hold.until !== null, `Holds: ${hold.id} never ended`);
    if (verdicts.has(hold.id)) claimEqual(hold.status, verdicts.get(hold.id), `Rule 1: the status of hold ${hold.id}`);
    const covered = views.filter(({ line }) => holdOver(holds, line) === hold).length;
    claimWithin(hold.views, 0, covered, `Holds: the number of views that ${hold.id} kept back`);
  }
  for (const [video, { views: shown, rejected, pending, held }] of Object.entries(details)) {
    const logged = views.filter(({ line }) => line.video === video).length;
    claimEqual(shown + rejected, logged, `Rules 1 and 5: the public and rejected views of "${video}"`);
    claimEqual(pending + held, 0, `Holds: the number of views of "${video}" that still wait`);
    const rejectedHolds = holds.filter((hold) => hold.video === video && hold.status === "rejected");
    const byChecker = rejectedHolds.filter(({ id }) => !verdicts.has(id));
    const heldIn = (some) => sum(some, (hold) => hold.views);
    claimWithin(
      rejected,
      heldIn(byChecker),
      heldIn(rejectedHolds),
      `Holds: the number of rejected views of "${video}"`,
    );
    const series = [...counts[video], shown];
    claim(
      series.every((count, index) => count >= (series[index - 1] ?? 0)),
      `Holds: the public count of "${video}" fell: ${series}`,
    );
  }
}
