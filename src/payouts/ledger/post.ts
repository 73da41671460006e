// Posts a run's result in one transaction. Each statement reads its conditions inside that transaction, so
// a repeat, an older run or a month that has just closed can never pay twice or change what is closed.
import { finalViewsStatements } from "../../views/d1/final-store.ts";
import { MERELY_UNPAID } from "../reasons.ts";
import type { Run } from "../recount/run.ts";
import { firstOwner } from "./owners-store.ts";

/** The first month that is open, from the day's own onwards. */
const OPEN_MONTH = `(
  SELECT MIN(month) FROM (
    SELECT substr(day, 1, 7) AS month FROM this_run
    UNION ALL
    SELECT strftime('%Y-%m', month || '-01', '+1 month') FROM closed_months, this_run WHERE month >= substr(day, 1, 7))
  WHERE month NOT IN (SELECT month FROM closed_months))`;

/**
 * `posting` has a row only while this run is the newest to have claimed its day. A month has the currency of its
 * first entry. `pays` is false for a day with no views, or before payouts began.
 */
const TABLES = `
  WITH this_run AS (
    SELECT run, day, CAST(?2 AS INTEGER) AS offered_rate, ?3 AS offered_currency,
      ?4 AND EXISTS (SELECT 1 FROM recount_results WHERE run = ?1 AND video > '') AS pays
    FROM recounts WHERE run = ?1 AND status = 'running'),
  target AS (SELECT ${OPEN_MONTH} AS month),
  posting AS MATERIALIZED (
    SELECT this_run.*, month, micros_per_view, currency,
      COALESCE((SELECT currency FROM ledger WHERE ledger.month = target.month LIMIT 1), ?3) AS month_currency
    FROM this_run JOIN final_days USING (day, run), target),
  result AS NOT MATERIALIZED (SELECT * FROM recount_results WHERE run = ?1 AND video > ''),
  shown AS (
    SELECT video, SUM(IIF(outcome IN (SELECT value FROM json_each(?5)), views, 0)) AS views FROM result GROUP BY video)`;

const CLAIM_DAY = `
  INSERT INTO final_days (day, run) SELECT day, run FROM this_run WHERE true
  ON CONFLICT DO UPDATE SET run = excluded.run WHERE excluded.run > run AND NOT log_expired`;

const KEEP_FIRST_RATE = `
  UPDATE final_days SET micros_per_view = offered_rate, currency = offered_currency FROM posting
  WHERE final_days.day = posting.day AND posting.micros_per_view IS NULL
    AND pays AND offered_rate IS NOT NULL AND offered_currency = month_currency`;

const POST_DIFFERENCE = `
  INSERT INTO ledger (month, creator, video, day, outcome, run, views, micros, currency)
  SELECT month, creator, video, day, outcome, run, views,
    IIF(outcome = 'payable' AND creator != '', views * micros_per_view, 0), currency
  FROM posting, (
    SELECT creator, video, outcome, SUM(views) AS views FROM (
      SELECT COALESCE(${firstOwner("posting.day", "result.video")}, creator) AS creator, video, outcome, views
      FROM posting, result WHERE pays
      UNION ALL
      SELECT creator, video, outcome, -views FROM ledger WHERE day = (SELECT day FROM posting))
    GROUP BY video, creator, outcome)
  WHERE views != 0 AND currency = month_currency`;

const RECORD_EFFECT = `
  UPDATE recounts SET superseded = NOT EXISTS (SELECT 1 FROM posting), unpaid_because = (
    SELECT IIF(micros_per_view IS NULL AND offered_rate IS NULL, 'no_rate', 'other_currency')
    FROM posting WHERE pays AND currency IS NOT month_currency)
  WHERE run IN (SELECT run FROM this_run)`;

/** The batch must end with the statement that completes the run. After that, all of these do nothing. */
export function postStatements(db: D1Database, run: Run): D1PreparedStatement[] {
  const shownOutcomes = JSON.stringify(["payable", ...MERELY_UNPAID]);
  const values = [run.number, run.microsPerView, run.currency, run.rules.beforePayouts ? 0 : 1, shownOutcomes];
  return [
    ...[CLAIM_DAY, KEEP_FIRST_RATE, POST_DIFFERENCE, RECORD_EFFECT].map((statement) =>
      db.prepare(`${TABLES} ${statement}`).bind(...values),
    ),
    ...finalViewsStatements(db, TABLES, values),
  ];
}
