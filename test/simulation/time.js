export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];

/** An hour, a day and a month end here, and most seeds run across it. */
export const MIDNIGHT_MS = Date.parse("2031-04-01T00:00:00Z");

export const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10);
