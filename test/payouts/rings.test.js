import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { writeSegment } from "../../src/journal/segment.ts";
import { admin, body } from "../support/api.js";
import { established, films, launch, members, named, newcomers, pick, random, regulars, T, TOP, U } from "./crowds.js";
import { recount, timeOf } from "./support.js";

const hex = (number) => number.toString(16).padStart(32, "0");
let days = 0;

/** Recounts a synthetic day, and returns its ring views and the views dropped as such. */
async function judge(accounts) {
  const day = timeOf("2039-01-01", 86_400 * days++).slice(0, 10);
  const lines = accounts.flatMap(({ kind, videos }, account) =>
    videos.map((video, index) => {
      const accountCreatedAt = timeOf(day, (kind === "established" ? -7 : -6) * 86_400);
      const view = { v: 1, id: hex(account * 100 + index), video, viewer: hex(account), at: timeOf(day, index) };
      return `${JSON.stringify({ ...view, accountCreatedAt })}\n`;
    }),
  );
  await writeSegment(env.VIEW_LOG, day, lines.join(""), lines.length);
  const ring = accounts.filter(({ kind }) => kind === "member").flatMap(({ videos }) => videos).length;
  return { ring, caught: (await recount(day)).dropped.ring ?? 0 };
}

test.each(
  Object.entries({
    "just 1,000 accounts, alone in the log": () => [members(1000, () => T)],
    "two targets": () => [members(1000, () => T.slice(0, 2)), regulars()],
    "each watches three of five": () => [members(1000, () => pick(T, 3)), regulars(), launch(2000)],
    "each watches two of five": () => [members(1000, () => pick(T, 2)), regulars()],
    "each watches four of twelve": () => [members(1000, () => pick(named("target", 12), 4)), regulars()],
    "random cover": () => [members(1000, () => [...pick(T, 4), ...films(6)]), regulars(), launch(2000)],
    "the same cover": () => [members(1500, () => [...pick(T, 4), ...TOP.slice(0, 3)]), regulars(), launch(2000)],
    "a launch as cover": () => [members(2000, () => [...pick(T, 4), "trailer"]), regulars(), launch(2000)],
    "two rings": () => [members(1000, () => pick(T, 4)), members(3000, () => U), regulars()],
    "targets with real viewers, new and established": () => [
      members(1000, () => pick(T, 4)),
      newcomers(600, (index) => [...pick(T, index % 10 ? 1 : 2), ...films(2)]),
      established(500, () => T),
      regulars(),
    ],
    "targets with more established viewers than members": () => [
      members(1000, () => T),
      established(6000, () => pick(T, 1)),
      regulars(),
    ],
    "no ring: 999 accounts": () => [newcomers(999, () => T), regulars()],
    "no ring: accounts a week old": () => [established(2000, () => T)],
    "no ring: a launch that dwarfs the site": () => [launch(12_000), regulars()],
    "no ring: a launch on a site with no other viewers": () => [newcomers(5000, () => ["trailer", ...films(3)])],
    "no ring: a launch and three of the top five": () => [
      newcomers(2000, () => ["trailer", ...pick(TOP, 3)]),
      regulars(),
      regulars(),
    ],
    "no ring: a launch and the top two": () => [newcomers(2000, () => ["trailer", ...TOP.slice(0, 2)]), regulars()],
    "no ring: a site where everyone is new": () => [newcomers(6000, (index) => films(1 + (index % 6)))],
  }),
)("exactly the ring's views are dropped: %s", async (_, groups) => {
  const { ring, caught } = await judge(groups().flat());
  expect(caught).toBe(ring);
});

test("members that skip each target by chance lose at least 98% of their views", async () => {
  const { ring, caught } = await judge([...members(1000, () => T.filter(() => random() < 0.7)), ...regulars()]);
  expect(caught / ring).toBeGreaterThanOrEqual(0.98);
});

test("listing a member as a bot does not shrink its ring below the threshold", async () => {
  body(await admin("POST", "/bots", { pseudonym: hex(0) }));
  expect(await judge(members(1000, () => U))).toEqual({ ring: 3000, caught: 2997 });
});
