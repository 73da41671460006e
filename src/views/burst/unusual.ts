// Whether a source's views are out of the ordinary for a video.
import { type Comparison, perMinuteOf } from "./comparison.ts";
import { isSpread } from "./spread.ts";

/** A share is unusual when its odds are this many times the usual ones: 20% becoming 50%, or 70% becoming 90%. */
export const UNUSUAL_ODDS = 4;
/** A source that always had this share leaves too few others to compare it with. */
export const DOMINANT_SHARE = 0.9;
/** A company counts as no less than this part of its usual size, so that a source is not blamed when others leave. */
const LEAST_COMPANY = 0.5;
/** A flood is this many times the usual views. */
const FLOOD_GROWTH = 50;

/** Whether the source has grown `odds` times as much as its company. With no usual share, it always has. */
export function isUnusual(comparison: Comparison, odds = UNUSUAL_ODDS): boolean {
  const { perMinute, share, companyShare, trickle } = comparison.usual;
  if (share * perMinute === 0) return true;
  const [own, company] = [perMinuteOf(comparison, "own"), perMinuteOf(comparison, "company")];
  const growth = own / (share * perMinute);
  if (share >= DOMINANT_SHARE) {
    if (!trickle || growth < FLOOD_GROWTH) return false;
    // A carrier's flood is spread, and brings some viewers from elsewhere.
    return !isSpread(comparison.own) || own * (1 - DOMINANT_SHARE) >= odds * DOMINANT_SHARE * company;
  }
  // Holds may have left it too little company to go by. Then the company is taken to be no smaller than usual.
  const least = share >= DOMINANT_SHARE * (share + companyShare) ? 1 : LEAST_COMPANY;
  return growth >= odds * Math.max(least, company / Math.max(companyShare * perMinute, Number.EPSILON));
}
