// Shapes of rings and of honest crowds, each through a whole recount. `npm run bench:fraud` tries many sizes and seeds.
import { expect, test } from "vitest";
import { daysFrom, HONEST_CROWDS, named, RING_SHAPES, ringOnSite, SECOND_SIGNALS, traffic } from "./crowds.js";
import { casesOf, store } from "./ring-support.js";
import { recount } from "./support.js";

let made = 0;
/** Fresh accounts, and a first day that shares no week with an earlier test's. */
const next = () => [traffic(++made), daysFrom("2036-01-01", 14 * made).at(-1)];

/** The views that recounts drop or withhold as a ring's. The last day goes first, since its week holds all the others. */
async function caught(lines, days) {
  await store(lines);
  let views = 0;
  for (const day of days.toReversed()) views += (await recount(day)).dropped.ring ?? 0;
  return views;
}
const onTargets = (lines) => lines.filter(({ video }) => /^(target|other)/.test(video)).length;

test.each(Object.keys(RING_SHAPES))(
  "exactly the targets of a ring of 250 new accounts are withheld: %s",
  async (name) => {
    const [t, day] = next();
    const { ring, honest, days } = ringOnSite(t, day, 250, RING_SHAPES[name](t), SECOND_SIGNALS.new_accounts(t));
    expect(await caught([...ring, ...honest], days)).toBe(onTargets(ring));
  },
);

test.each([
  ["lockstep", "open"],
  ["few_addresses", "open"],
  ["shared_device", "rejected"],
  ["replays", "rejected"],
  [undefined, "noted"],
])("a ring of old accounts with the signal %s is %s", async (signal, status) => {
  const [t, day] = next();
  const [shape] = Object.values(RING_SHAPES);
  const { ring, honest, days } = ringOnSite(t, day, 250, shape(t), SECOND_SIGNALS[signal]?.(t, 250));
  const views = await caught([...ring, ...honest], days);
  const distinct = new Set(ring.map(({ viewer, video, at }) => `${viewer} ${video} ${at.slice(0, 13)}`)).size;
  expect(views).toBe({ open: onTargets(ring), rejected: distinct, noted: 0 }[status]);
  expect((await casesOf(""))[0]).toMatchObject({ status, from: day, signals: ["same_videos", signal].filter(Boolean) });
});

test.each(Object.keys(HONEST_CROWDS))("nothing is withheld: %s", async (name) => {
  const [t, day] = next();
  expect(await caught([...t.regulars([day], 2000), ...HONEST_CROWDS[name](t, [day])], [day])).toBe(0);
});

const [T, U, TOP] = [named("target", 5), named("other", 3), named("film", 5)];

/** Each gives a ring of new accounts, if there is one, and then the site's other accounts. */
const mixes = (t, { fresh, old, regulars, launch }) => ({
  "a ring alone in the log": () => [fresh(200, () => T)],
  "two targets": () => [fresh(500, () => T.slice(0, 2)), regulars()],
  "each watches three of five": () => [fresh(500, () => t.pick(T, 3)), regulars(), launch()],
  "each watches two of five": () => [fresh(500, () => t.pick(T, 2)), regulars()],
  "each watches four of twelve": () => [fresh(500, () => t.pick(named("target", 12), 4)), regulars()],
  "the same decoys for all": () => [fresh(750, () => [...t.pick(T, 4), ...TOP.slice(0, 2)]), regulars(), launch()],
  "a main target and two of five others": () => [fresh(500, () => ["target-main", ...t.pick(T, 2)]), regulars()],
  "two rings": () => [[...fresh(500, () => t.pick(T, 4)), ...fresh(1500, () => U)], regulars()],
  "targets with more real viewers than members": () => [fresh(500, () => T), old(3000, () => t.pick(T, 1)), regulars()],
  "targets with real viewers who are new": () => [
    fresh(500, () => t.pick(T, 4)),
    fresh(300, () => [...t.pick(T, 1), ...t.films(2)]),
    regulars(),
  ],
  "no ring: 199 accounts": () => [[], fresh(199, () => T), regulars()],
  "no ring: accounts a week old": () => [[], old(1000, () => T)],
  "no ring: a launch that dwarfs the site": () => [[], launch(6000), regulars()],
  "no ring: a launch on a site with no other viewers": () => [[], fresh(2500, () => ["trailer", ...t.films(3)])],
  "no ring: a launch and three of the top five": () => [
    [],
    fresh(1000, () => ["trailer", ...t.pick(TOP, 3)]),
    regulars(),
  ],
  "no ring: a launch and the top two": () => [[], fresh(1000, () => ["trailer", ...TOP.slice(0, 2)]), regulars()],
  "no ring: a hit and the top two": () => [
    [],
    fresh(1500, () => ["trailer", ...TOP.slice(0, 2)]),
    old(1000, () => ["trailer"]),
    regulars(),
  ],
  "no ring: newcomers who binge beside a premiere that dwarfs the site": () => [
    [],
    old(7500, () => ["trailer"]),
    fresh(1500, () => t.films(4, 120)),
    regulars(),
  ],
  "no ring: a site where everyone is new": () => [[], fresh(3000, (index) => t.films(1 + (index % 6)))],
});

test.each(Object.keys(mixes(undefined, {})))("exactly the ring's targets are withheld: %s", async (name) => {
  const [t, day] = next();
  const aged = (days) => (accounts, videos) => t.crowd({ accounts, days: [day], videos, ageDays: () => days });
  const makers = {
    fresh: aged(6),
    old: aged(7),
    regulars: () => t.regulars([day], 2000),
    launch: (accounts = 1000) => aged(0)(accounts, (index) => ["trailer", ...t.films(index % 4)]),
  };
  const [ring, ...others] = mixes(t, makers)[name]();
  expect(await caught([ring, ...others].flat(), [day])).toBe(onTargets(ring));
});
