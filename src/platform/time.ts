export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Whole seconds since the epoch. */
export const secondOf = (ms: number): number => Math.floor(ms / SECOND_MS);

/** Whole hours since the epoch. */
export const hourOf = (ms: number): number => Math.floor(ms / HOUR_MS);

/** Whole UTC days since the epoch. */
export const dayNumberOf = (ms: number): number => Math.floor(ms / DAY_MS);

export const isoTime = (ms: number): string => new Date(ms).toISOString();

/** The UTC day, as `YYYY-MM-DD`. */
export const dayOf = (ms: number): string => isoTime(ms).slice(0, 10);

/** The start of the UTC month that is `monthsLater` after the one holding `ms`. */
export function monthStartMs(ms: number, monthsLater = 0): number {
  const date = new Date(ms);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater);
}
