// Synthetic viewing: a site's regular viewers, fraud rings, and honest crowds that look like rings.
import { seeded } from "../support/synthetic.js";

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];
const range = (count) => Array.from({ length: count }, (_, index) => index);
export const hex = (number) => number.toString(16).padStart(32, "0");
export const named = (name, count) => range(count).map((index) => `${name}-${index}`);
export const daysFrom = (first, count) =>
  range(count).map((index) => new Date(new Date(first).getTime() + index * DAY).toISOString().slice(0, 10));

/** Makes lines as the log stores them. Every account, device and token that it makes is distinct. */
export function traffic(seed) {
  const random = seeded(Math.imul(seed, 0x9e3779b1));
  let made = seed * 2 ** 32;
  const pseudonym = () => hex(++made);
  const below = (count) => Math.floor(random() * count);
  const between = (least, most) => least + below(most - least + 1);

  function pick(videos, count) {
    const left = [...videos];
    return range(count).map(() => left.splice(below(left.length), 1)[0]);
  }

  /** Some of the site's films, the first ones far more often. */
  const films = (count, among = 300) => [
    ...new Set(range(count).map(() => `film-${Math.floor(among ** random()) - 1}`)),
  ];

  /** Gives each account one of `count` pseudonyms in turn. */
  function pool(count) {
    const all = range(count).map(pseudonym);
    return (index) => all[index % count];
  }

  /**
   * The lines of `accounts` accounts, each of which watches `videos(index)` on one of `days`, or with `daily` on each.
   * Unless told otherwise they are old, have their own address and device, begin at a random time, and pause for
   * some minutes between videos.
   */
  function crowd({ accounts, days, videos, daily = false, ...traits }) {
    const {
      ageDays = () => 30 + random() * 900,
      startMs = () => random() * 16 * HOUR,
      gapMs = () => (1 + random() * 8) * MINUTE,
      address = pseudonym,
      device = pseudonym,
    } = traits;
    return range(accounts).flatMap((index) => {
      const own = daily ? days : [days[index % days.length]];
      const account = {
        viewer: pseudonym(),
        device: device(index),
        address: address(index),
        accountCreatedAt: new Date(Date.parse(own[0]) - ageDays(index) * DAY).toISOString(),
      };
      return own.flatMap((day, dayIndex) => {
        let sinceMs = startMs(index);
        return videos(index, dayIndex).map((video) => {
          const at = new Date(Date.parse(day) + (sinceMs % DAY)).toISOString();
          sinceMs += gapMs();
          return { v: 1, id: pseudonym(), video, at, ...account };
        });
      });
    });
  }

  const regulars = (days, accounts, traits) =>
    days.flatMap((day) => crowd({ accounts, days: [day], videos: () => films(between(1, 5)), ...traits }));

  return { random, between, pick, films, pool, crowd, regulars };
}

const isNew = (t) => ({ ageDays: () => t.random() });

/** What a ring can show besides its videos: the traits of one with so many accounts. */
export const SECOND_SIGNALS = {
  new_accounts: isNew,
  lockstep: (t) => ({ startMs: () => 12 * HOUR + t.random() * 5 * SECOND, gapMs: () => MINUTE }),
  few_addresses: (t, accounts) => ({ address: t.pool(Math.min(40, Math.floor(accounts / 8))) }),
  shared_device: (t, accounts) => ({ device: t.pool(Math.min(50, Math.floor(accounts / 20))) }),
  replays: () => ({ plays: 8 }),
};

const FIVE = named("target", 5);
const FIFTY = named("target", 50);

/** How a ring can go about its targets. `real` is each target's real viewers, as a share of the ring's accounts. */
export const RING_SHAPES = {
  "5 targets and 3 decoys, in a day": (t) => ({ targets: () => FIVE, decoys: () => t.films(3) }),
  "The same over a week": (t) => ({ targets: () => FIVE, decoys: () => t.films(3), dayCount: 7 }),
  "Each account takes one target a day": (t) => ({
    targets: (_, day) => [FIVE[day]],
    decoys: () => t.films(1),
    dayCount: 5,
    daily: true,
  }),
  "15 decoys": (t) => ({ targets: () => FIVE, decoys: () => t.films(15) }),
  "Each target skipped 3 times in 10": (t) => ({
    targets: () => FIVE.filter(() => t.random() < 0.7),
    decoys: () => t.films(3),
  }),
  "5 of 50 targets": (t) => ({ targets: () => t.pick(FIFTY, 5), decoys: () => t.films(3) }),
  "Targets with real viewers": (t) => ({ targets: () => FIVE, decoys: () => t.films(3), real: 0.25 }),
};

/** A ring's lines and the site's honest ones, on the days from `firstDay`. Regulars number at least the ring's half. */
export function ringOnSite(t, firstDay, accounts, shape, { plays = 1, ...traits } = {}) {
  const { targets, decoys, dayCount = 1, daily, real = 0 } = shape;
  const days = daysFrom(firstDay, dayCount);
  const videos = (index, day) => {
    const own = targets(index, day);
    return [...range(plays).flatMap(() => own), ...decoys()];
  };
  const viewers = {
    accounts: Math.round(5 * real * accounts),
    days,
    videos: () => [...t.pick(FIVE, 1), ...t.films(2)],
  };
  return {
    days,
    ring: t.crowd({ accounts, days, daily, videos, ...traits }),
    honest: [...t.regulars(days, Math.ceil(Math.max(2000, accounts / 2) / dayCount)), ...t.crowd(viewers)],
  };
}

const episodes = (t, count, stay) => {
  let watched = 1;
  while (watched < count && t.random() < stay) watched++;
  return named("episode", watched);
};
const someNew = (t) => ({ ageDays: () => (t.random() < 0.2 ? t.random() : 300) });

/** Honest crowds that resemble a ring in some way. Each is given the days, and joins a site's regular viewers. */
export const HONEST_CROWDS = {
  "Regular viewing, a fifth of it by new accounts": (t, days) => t.regulars(days, 1500, someNew(t)),
  "Newcomers who binge on the top 120": (t, days) =>
    t.crowd({ accounts: 1000, days, videos: () => t.films(t.between(10, 35), 120), ...isNew(t) }),
  "Newcomers who binge on the top 10": (t, days) =>
    t.crowd({ accounts: 2000, days, videos: () => t.films(6, 10), ...isNew(t) }),
  "Newcomers who take any 8 of the top 20": (t, days) =>
    t.crowd({ accounts: 1500, days, videos: () => t.pick(named("film", 20), 8), ...isNew(t) }),
  "A launch: newcomers watch a trailer, then films": (t, days) =>
    t.crowd({ accounts: 2000, days, videos: (index) => ["trailer", ...t.films(index % 4)], ...isNew(t) }),
  "A series that loses viewers, a fifth of them new": (t, days) =>
    t.crowd({ accounts: 2000, days, videos: () => [...episodes(t, 8, 0.75), ...t.films(1)], ...someNew(t) }),
  "A premiere that all begin within a minute, and go on from": (t, days) =>
    t.crowd({
      accounts: 2000,
      days: days.slice(-1),
      videos: () => [...episodes(t, 4, 0.8), ...t.films(2)],
      startMs: () => 20 * HOUR + t.random() * MINUTE,
    }),
  "A class of 150 in one room, in step": (t, days) =>
    t.crowd({
      accounts: 150,
      days: days.slice(-1),
      videos: () => named("lesson", 5),
      address: t.pool(1),
      ...SECOND_SIGNALS.lockstep(t),
    }),
  "A course of 1,000, from home": (t, days) => t.crowd({ accounts: 1000, days, videos: () => named("lesson", 6) }),
  "A carrier's 40 addresses, with a series on them": (t, days) => {
    const address = t.pool(40);
    return [
      ...t.crowd({ accounts: 1500, days, videos: () => t.films(3), address }),
      ...t.crowd({ accounts: 1000, days, videos: () => episodes(t, 5, 0.8), address }),
    ];
  },
  "Families of six on one TV, with a series": (t, days) =>
    t.crowd({ accounts: 1200, days, videos: () => episodes(t, 5, 0.9), address: t.pool(200), device: t.pool(200) }),
  "Fans who replay one song of an album all day": (t, days) =>
    t.crowd({ accounts: 500, days, videos: () => [...named("song", 4), ...range(10).map(() => "song-0")] }),
};
