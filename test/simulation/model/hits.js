import { SECOND } from "../time.js";
import { claimWithin, sum } from "./claims.js";

const WINDOW_MS = 300 * SECOND;
const countOf = (hits) => sum(hits, ({ count }) => count);

/** A hit that was acknowledged counts once. One that was not counts once or not at all. */
export function checkHits({ hits, reads }, totals, { skewMs, latestCallMs }) {
  for (const key of new Set(hits.map((hit) => hit.key))) {
    const sent = hits.filter((hit) => hit.key === key);
    const acknowledged = sent.filter(({ doneMs }) => doneMs);
    claimWithin(totals[key].hits, countOf(acknowledged), countOf(sent), `Rules 1 and 5: the total of "${key}"`);
  }

  // A clock that is behind can stand still, and the ring keeps whole seconds.
  const slackMs = 2 * skewMs + SECOND;
  for (const read of reads) {
    const sent = hits.filter(({ key, firstMs }) => key === read.key && firstMs <= read.doneMs);
    const surely = sent.filter(
      ({ firstMs, doneMs }) => doneMs < read.sentMs && firstMs > read.doneMs - WINDOW_MS + slackMs,
    );
    const perhaps = sent.filter(
      ({ firstMs, doneMs = firstMs + 3 * latestCallMs }) => doneMs > read.sentMs - WINDOW_MS - slackMs,
    );
    claimWithin(read.hits, countOf(surely), countOf(perhaps), `Rules 1 and 3: the ring of "${read.key}"`);
  }
}
