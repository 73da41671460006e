// Figures as people read them. Times are UTC, like the days and months that they belong to.

export const count = (value: number): string => value.toLocaleString("en");

export const percent = (part: number): string =>
  part.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });

export const time = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`;

export const daysAgo = (days: number): string => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${(ms / unitMs).toLocaleString("en", { maximumFractionDigits: 1 })} ${unit}`;
}

/** An integer of 10^-`digits` units, exactly, with at least `minDigits` decimals. */
export function amount(units: number | bigint, digits: number, minDigits = digits): string {
  const format = new Intl.NumberFormat("en", { minimumFractionDigits: minDigits, maximumFractionDigits: digits });
  return format.format(`${units}e-${digits}` as `${number}`);
}

/** `repeat_in_hour` becomes "Repeat in hour". */
export const words = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
