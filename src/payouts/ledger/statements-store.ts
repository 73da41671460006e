import { isoTime } from "../../platform/time.ts";
import type { MonthHeader, MonthSummary, StatementRow } from "../schemas.ts";
import { microsPerMinorUnit, minorUnitDigits } from "./currency.ts";

/** Creators after `after`, or only `creator`, up to `rows` of them. */
export interface RowRange {
  creator?: string;
  after: string;
  rows: number;
}

export const ADJUSTMENT = "IIF(substr(day, 1, 7) = month, 0, micros)";

const COLUMNS = `creator, views, micros, adjustment_micros AS adjustmentMicros, carried_in_micros AS carriedInMicros,
  pay_minor_units AS payMinorUnits, carried_out_micros AS carriedOutMicros`;

/**
 * Month ?1 as it would close now, in currency ?2, whose minor unit is ?3 micros: ?5 creators after ?4.
 * It takes the balances of the month that closed last, so each balance is carried exactly once.
 */
const openRows = (creators: string): string => `
  SELECT creator, views, micros, adjustment_micros, carried_in_micros,
    MAX(due, 0) / unit AS pay_minor_units, due - MAX(due, 0) / unit * unit AS carried_out_micros
  FROM (
    SELECT creator, SUM(views) AS views, SUM(micros) AS micros, SUM(adjustment) AS adjustment_micros,
      SUM(carried) AS carried_in_micros, SUM(micros + carried) AS due, CAST(?3 AS INTEGER) AS unit
    FROM (
      SELECT * FROM (
        SELECT creator, SUM(IIF(outcome = 'payable', views, 0)) AS views, SUM(micros) AS micros,
          SUM(${ADJUSTMENT}) AS adjustment, 0 AS carried
        FROM ledger WHERE month = ?1 AND ${creators} GROUP BY creator ORDER BY creator LIMIT ?5)
      UNION ALL
      SELECT * FROM (
        SELECT creator, 0, 0, 0, carried_out_micros FROM statements
        WHERE month = (SELECT month FROM closed_months WHERE currency = ?2 ORDER BY closing DESC LIMIT 1)
          AND ${creators} AND carried_out_micros != 0 ORDER BY creator LIMIT ?5))
    GROUP BY creator ORDER BY creator LIMIT ?5)`;

export async function readStatementRows(db: D1Database, header: MonthHeader, range: RowRange): Promise<StatementRow[]> {
  const creators = range.creator === undefined ? "creator > ?4" : "creator = ?4";
  const rows = header.closed ? `SELECT * FROM statements WHERE month = ?1 AND ${creators}` : openRows(creators);
  const query = db.prepare(`SELECT ${COLUMNS} FROM (${rows}) ORDER BY creator LIMIT ?5`);
  const unit = microsPerMinorUnit(header.minorUnitDigits);
  const bound = query.bind(header.month, header.currency, unit, range.creator ?? range.after, range.rows);
  return (await bound.all<StatementRow>()).results;
}

/** Fixes the month's rows and closes it, in one transaction. A month that is closed already is left as it is. */
export async function writeClosing(db: D1Database, header: MonthHeader, nowMs: number): Promise<void> {
  const { month, currency, minorUnitDigits } = header;
  await db.batch([
    db
      .prepare(`
        INSERT INTO statements SELECT ?1, * FROM (${openRows("creator > ?4")})
        WHERE NOT EXISTS (SELECT 1 FROM closed_months WHERE month = ?1)`)
      .bind(month, currency, microsPerMinorUnit(minorUnitDigits), "", -1),
    db
      .prepare(`
        INSERT INTO closed_months (month, currency, minor_unit_digits, closed_ms) VALUES (?, ?, ?, ?)
        ON CONFLICT DO NOTHING`)
      .bind(month, currency, minorUnitDigits, nowMs),
  ]);
}

const summary = (month: string, closedMs: number | null): MonthSummary => ({
  month,
  closed: closedMs !== null,
  closedAt: closedMs === null ? null : isoTime(closedMs),
});

/** A month has the currency of its first entry. Until there is one, it has `configuredCurrency`. */
export async function readMonth(db: D1Database, month: string, configuredCurrency: string): Promise<MonthHeader> {
  const query = db.prepare(`
    SELECT closed_ms, minor_unit_digits AS digits,
      COALESCE(currency, (SELECT currency FROM ledger WHERE month = ?1 LIMIT 1)) AS currency
    FROM (SELECT 1) LEFT JOIN closed_months ON month = ?1`);
  const row = await query
    .bind(month)
    .first<{ closed_ms: number | null; digits: number | null; currency: string | null }>();
  const currency = row?.currency ?? configuredCurrency;
  return {
    ...summary(month, row?.closed_ms ?? null),
    currency,
    minorUnitDigits: row?.digits ?? minorUnitDigits(currency),
  };
}

/** The months that have entries or are closed, and `currentMonth`. It hops from month to month, and reads no others. */
export async function listMonths(db: D1Database, currentMonth: string): Promise<MonthSummary[]> {
  const query = db.prepare(`
    WITH RECURSIVE entered (month) AS (
      SELECT MIN(month) FROM ledger
      UNION ALL
      SELECT (SELECT MIN(month) FROM ledger WHERE month > entered.month) FROM entered WHERE month IS NOT NULL)
    SELECT month, closed_ms
    FROM (SELECT month FROM entered WHERE month IS NOT NULL UNION SELECT month FROM closed_months UNION SELECT ?)
    LEFT JOIN closed_months USING (month) ORDER BY month DESC`);
  const { results } = await query.bind(currentMonth).all<{ month: string; closed_ms: number | null }>();
  return results.map(({ month, closed_ms }) => summary(month, closed_ms));
}
