import fc from "fast-check";
import { expect, test } from "vitest";
import { calendarSpan } from "../../src/core/calendar.ts";

const minute = (ms) => new Date(ms).toISOString().slice(0, 16);

test.each([
  ["a day ahead of UTC", { timeZone: "Asia/Kathmandu" }, "2027-03-10T18:15", "2027-03-10T18:15", "2027-03-11T18:15"],
  ["a day of 23 hours", { timeZone: "America/New_York" }, "2027-03-14T12:00", "2027-03-14T05:00", "2027-03-15T04:00"],
  [
    "a day with no midnight",
    { timeZone: "America/Sao_Paulo" },
    "2018-11-04T03:00",
    "2018-11-04T03:00",
    "2018-11-05T02:00",
  ],
  [
    "a day with two midnights",
    { timeZone: "America/Havana" },
    "2018-11-04T05:30",
    "2018-11-04T04:00",
    "2018-11-05T05:00",
  ],
  [
    "a day before a skipped one",
    { timeZone: "Pacific/Apia" },
    "2011-12-30T09:59",
    "2011-12-29T10:00",
    "2011-12-30T10:00",
  ],
  ["a week", { weekly: true }, "2027-03-14T23:59", "2027-03-08T00:00", "2027-03-15T00:00"],
  ["a short month", { monthly: true, billingDay: 31 }, "2027-02-27T12:00", "2027-01-31T00:00", "2027-02-28T00:00"],
  ["the month after it", { monthly: true, billingDay: 31 }, "2028-02-29T00:00", "2028-02-29T00:00", "2028-03-31T00:00"],
  [
    "a new year",
    { monthly: true, billingDay: 15, timeZone: "asia/tokyo" },
    "2027-01-02T00:00",
    "2026-12-14T15:00",
    "2027-01-14T15:00",
  ],
])("%s", (_, window, at, start, end) => {
  expect(Object.values(calendarSpan(window, Date.parse(`${at}Z`))).map(minute)).toEqual([start, end]);
});

test("windows follow each other with no gap, and turn when the local date does", () => {
  const zones = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati", "Etc/GMT+12"];
  const dates = new Map(zones.map((timeZone) => [timeZone, new Intl.DateTimeFormat("en-CA", { timeZone })]));
  const kinds = fc.oneof(
    fc.constantFrom({}, { weekly: true }),
    fc.record({ monthly: fc.constant(true), billingDay: fc.integer({ min: 1, max: 31 }) }),
  );
  const run = (timeZone, kind, minutes) => {
    const [window, ms] = [{ ...kind, timeZone }, Date.UTC(2024, 0) + minutes * 60_000];
    const span = calendarSpan(window, ms);
    expect(span.startMs <= ms && ms < span.endMs).toBe(true);
    expect([calendarSpan(window, span.endMs - 1), calendarSpan(window, span.endMs).startMs]).toEqual([
      span,
      span.endMs,
    ]);
    expect(dates.get(timeZone).format(span.endMs) > dates.get(timeZone).format(span.endMs - 1)).toBe(true);
  };
  fc.assert(fc.property(fc.constantFrom(...zones), kinds, fc.nat(3e6), run), { seed: 2, numRuns: 400 });
});
