// What views pay. These rules are pure.
import type { PayoutSettings, Rate } from "../../config/settings/payouts.ts";

/** The rates in force on one day. */
export interface RateCard {
  /** For views that no entry matches. */
  microsPerView: number | null;
  rates: Rate[];
}

/** Whole percents by creator. */
export type Shares = Record<string, number>;

/** A country has two letters, so no two scopes have one text. */
const scopeOf = (creator = "", country = ""): string => `${country} ${creator}`;

/** Of the entries for each creator and country, the latest that has begun. */
export function rateCardOf({ microsPerView, rates }: PayoutSettings, day: string): RateCard {
  const begun = rates.filter(({ from }) => from <= day).sort((a, b) => Date.parse(a.from) - Date.parse(b.from));
  const latest = new Map(begun.map((rate) => [scopeOf(rate.creator, rate.country), rate]));
  return { microsPerView: microsPerView ?? null, rates: [...latest.values()] };
}

export const hasRates = ({ microsPerView, rates }: RateCard): boolean => microsPerView !== null || rates.length > 0;

/** Null if the card has no rate for such a view. An unknown country is empty. */
export type RateOf = (creator: string, country: string) => number | null;

export function rateFinder({ microsPerView, rates }: RateCard): RateOf {
  const byScope = new Map(rates.map((rate) => [scopeOf(rate.creator, rate.country), rate.microsPerView]));
  return (creator, country) =>
    byScope.get(scopeOf(creator, country)) ??
    byScope.get(scopeOf(creator)) ??
    byScope.get(scopeOf("", country)) ??
    byScope.get(scopeOf()) ??
    microsPerView;
}

/** Rounded down. The hundreds go first, so that no product passes what a double holds exactly. */
export const shareOf = (micros: number, percent: number): number =>
  ((micros - (micros % 100)) / 100) * percent + Math.floor(((micros % 100) * percent) / 100);
