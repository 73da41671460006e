import { DAY_MS, dayOf } from "../../platform/time.ts";

export const addDays = (day: string, days: number): string => dayOf(Date.parse(day) + days * DAY_MS);

/** Both are included. */
export const daysBetween = (from: string, to: string): string[] =>
  Array.from({ length: (Date.parse(to) - Date.parse(from)) / DAY_MS + 1 }, (_, index) => addDays(from, index));
