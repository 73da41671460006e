// A day keeps the rates and owners that it was first paid by, until it is restated.
import { digest } from "../../platform/crypto/digest.ts";
import type { Run } from "../recount/run.ts";
import type { Owners } from "./owners-store.ts";
import type { RateCard } from "./pricing.ts";

export interface Terms {
  /** The id of a `RateCard`. */
  rateCard: string;
  currency: string;
  owners: Owners;
}

/** Stores the cards that are new, and returns the id of each. */
export async function saveRateCards(db: D1Database, cards: RateCard[]): Promise<string[]> {
  const insert = db.prepare("INSERT INTO rate_cards VALUES (?, ?) ON CONFLICT DO NOTHING");
  const saved = new Set<string>();
  const ids: string[] = [];
  for (const card of cards) {
    const json = JSON.stringify(card);
    const id = await digest(json, 8);
    if (!saved.has(id)) await insert.bind(id, json).run();
    saved.add(id);
    ids.push(id);
  }
  return ids;
}

export async function readRateCard(db: D1Database, id: string): Promise<RateCard> {
  const card = await db.prepare("SELECT card FROM rate_cards WHERE id = ?").bind(id).first<string>("card");
  if (card === null) throw new Error(`The rate card ${id} is gone.`);
  return JSON.parse(card);
}

/** The terms that a day has been paid by, if it has. */
export async function readKeptTerms(db: D1Database, day: string): Promise<Terms | null> {
  const query = db.prepare(`
    SELECT terms, micros_per_view AS microsPerView, final_days.currency
    FROM final_days LEFT JOIN postings USING (posting) WHERE final_days.day = ?`);
  const row = await query.bind(day).first<{ terms: string | null; microsPerView: number | null; currency: string }>();
  if (row?.terms) return JSON.parse(row.terms);
  if (!row || row.microsPerView === null) return null;
  // The first release paid the day, at its one rate.
  const [rateCard = ""] = await saveRateCards(db, [{ microsPerView: row.microsPerView, rates: [] }]);
  return { rateCard, currency: row.currency, owners: { revisions: [], inOldLedger: true } };
}

/** A kept card with no default rate takes today's, so that setting one pays views that no entry matches. */
async function withDefaultRate(db: D1Database, keptId: string, { rateCard }: Run): Promise<string> {
  const kept = keptId === rateCard ? null : await readRateCard(db, keptId);
  if (kept?.microsPerView !== null) return keptId;
  const { microsPerView } = await readRateCard(db, rateCard);
  const [id = keptId] = await saveRateCards(db, [{ ...kept, microsPerView }]);
  return id;
}

/** A day's owners, for whoever finds the videos' owners at `revision`. */
export const ownersOf = (kept: Terms | null, revision: number): Owners => ({
  ...kept?.owners,
  revisions: [...new Set([...(kept?.owners.revisions ?? []), revision])],
});

/** The terms that a run applies. `revision` is that of the owners as the run found them. */
export async function termsOf(db: D1Database, run: Run, revision: number, kept: Terms | null): Promise<Terms> {
  if (!kept || run.restate) return { rateCard: run.rateCard, currency: run.currency, owners: ownersOf(null, revision) };
  return { ...kept, rateCard: await withDefaultRate(db, kept.rateCard, run), owners: ownersOf(kept, revision) };
}
