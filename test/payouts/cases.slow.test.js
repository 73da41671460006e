import { env } from "cloudflare:workers";
import { beforeAll, expect, test } from "vitest";
import { replacePseudonyms } from "../../src/payouts/cases/files.ts";
import { countOpenCases } from "../../src/payouts/cases/store.ts";
import { admin, body, configure } from "../support/api.js";
import { daysFrom, hex, named, traffic } from "./crowds.js";
import { casesOf, store } from "./ring-support.js";
import { ask, night, own, paid, recount, run, statement } from "./support.js";

beforeAll(() => configure({ payouts: { microsPerView: 1000, ringAccounts: 100 } }));

const t = traffic(1);
const isNew = { ageDays: () => 1 };

/** Accounts that each watch a creator's three videos and one decoy, among regular viewers. */
async function plant(creator, days, accounts, traits) {
  const videos = named(creator, 3);
  for (const video of videos) await own(video, creator);
  const ring = t.crowd({ accounts, days, videos: () => [...videos, ...t.films(1)], ...traits });
  await store([...ring, ...t.regulars(days, 100)]);
  return ring;
}
const decide = async ({ id }, verdict, note) => body(await admin("POST", `/cases/${id}`, { verdict, note }));
const paidTo = async (creator, month) => (await paid(month))[creator]?.[0] ?? 0;

test("an open case withholds its targets in the open, and each verdict is applied the next night", async () => {
  const day = "2038-01-05";
  await plant("launch", [day], 120, isNew);
  expect((await recount(day)).dropped).toEqual({ ring: 360 });
  const [found, ...others] = await casesOf("creator=launch");
  expect([found, others]).toEqual([
    {
      id: expect.any(String),
      status: "open",
      signals: ["same_videos", "new_accounts"],
      from: day,
      to: day,
      accounts: 120,
      views: 360,
      micros: 360_000,
      videos: named("launch", 3),
      pendingDays: [],
    },
    [],
  ]);
  expect((await statement("2038-01")).creators).toMatchObject([{ micros: 0, withheldMicros: 360_000 }]);
  expect(await countOpenCases(env.DB, "2038-01")).toEqual({ cases: 1, micros: 360_000 });
  expect(await Promise.all(["status=noted", "video=film-0", "creator=x"].map(casesOf))).toEqual([[], [], []]);

  expect(await decide(found, "reject")).toMatchObject({ status: "rejected", pendingDays: [day] });
  expect(await night()).toEqual([day]);
  expect(body(await admin("GET", `/recounts?day=${day}`)).recounts[0].dropped).toEqual({ ring: 480 });
  const released = await decide(found, "Release", "Our own campaign");
  expect(released.verdicts).toMatchObject([{ verdict: "reject", note: null }, { note: "Our own campaign" }]);
  expect(released.evidence).toContainEqual({ signal: "new_accounts", present: true, figure: 1, usual: 0 });
  expect([await night(), await night()]).toEqual([[day], []]);
  expect((await statement("2038-01")).creators).toMatchObject([{ micros: 360_000, withheldMicros: 0 }]);
  expect(await casesOf("video=launch-1")).toMatchObject([{ id: found.id, status: "released", pendingDays: [] }]);
});

test("a verdict that cannot be given says why", async () => {
  expect(body(await admin("POST", "/cases/none", { verdict: "reject" }), 404).code).toBe("unknown_case");
  expect(body(await admin("POST", "/cases/none", { verdict: "maybe" }), 422).detail).toContain("verdict");
});

test("a run looks at days that were never recounted, and a case grows under one id", async () => {
  const days = daysFrom("2038-02-26", 4);
  await plant("slow", days.slice(0, 3), 120, isNew);
  expect((await recount(days[0])).dropped).toEqual({});
  expect((await recount(days[2])).dropped).toEqual({ ring: 120 });
  const [found] = await casesOf("creator=slow");
  expect(found).toMatchObject({ from: days[0], to: days[2], accounts: 120, pendingDays: [days[0]] });

  await plant("slow", days.slice(3), 30, isNew);
  await night();
  expect(await casesOf("creator=slow")).toMatchObject([{ id: found.id, to: days[3], accounts: 150, views: 450 }]);
  expect([await paidTo("slow", "2038-02"), await night()]).toEqual([0, []]);
});

test("runs at once, with every step done twice, make one case", async () => {
  const days = daysFrom("2038-04-05", 3);
  await plant("raced", days, 330, isNew);
  const runs = [await ask(days[0]), await ask(days[1]), await ask(days[2])];
  await Promise.all(runs.map((params) => run(params, { attempt: (work) => work().then(work) })));
  expect(await casesOf("creator=raced")).toMatchObject([{ accounts: 330, views: 990 }]);
});

test("a rejected ring that returns for other videos is still rejected, and other accounts are judged afresh", async () => {
  const ring = await plant("first", ["2038-05-01"], 120, isNew);
  await recount("2038-05-01");
  const [found] = await casesOf("creator=first");
  await decide(found, "reject");
  const again = (line) => ({
    ...line,
    at: line.at.replace("05-01", "05-20"),
    video: line.video.replace("first", "next"),
  });
  await store(ring.map(again));
  await plant("first", ["2038-05-20"], 110);
  expect((await recount("2038-05-20")).dropped).toEqual({ ring: 480 });
  expect(await casesOf("creator=first")).toMatchObject([
    { status: "noted", accounts: 110 },
    { id: found.id, status: "rejected", accounts: 120, to: "2038-05-20" },
  ]);
});

test("a shared device rejects its own accounts, and not the people who watch the same videos", async () => {
  await plant("rack", ["2038-06-05"], 120, { device: t.pool(4) });
  await plant("rack", ["2038-06-05"], 30);
  expect((await recount("2038-06-05")).dropped).toEqual({ ring: 480 });
  expect(await casesOf("creator=rack")).toMatchObject([{ status: "rejected", views: 360 + 90 }]);
  expect(await paidTo("rack", "2038-06")).toBe(90);
});

test("many accounts on one device are rejected whatever they watch", async () => {
  const rack = t.regulars(["2038-07-05"], 100, { device: t.pool(1) });
  await store([...rack, ...t.regulars(["2038-07-05"], 300)]);
  expect((await recount("2038-07-05")).dropped).toEqual({ ring: rack.length });
  expect((await casesOf("status=rejected"))[0]).toMatchObject({ signals: ["shared_device"], videos: [] });
});

test("a promotion or a higher ringAccounts pays an open case, but a promoted decoy hides nothing", async () => {
  const day = "2038-08-05";
  const promote = async (video) => body(await admin("PUT", `/videos/${video}`, { promoted: true }));
  await plant("sent", [day], 120, isNew);
  await promote("sent-0");
  expect((await recount(day)).dropped).toEqual({ ring: 240 });
  await configure({ payouts: { microsPerView: 1000, ringAccounts: 121 } });
  expect([(await recount(day)).dropped, (await countOpenCases(env.DB, "2038-08")).cases]).toEqual([{}, 0]);
  await configure({ payouts: { microsPerView: 1000, ringAccounts: 100 } });
  await promote("sent-1");
  expect((await recount(day)).dropped).toEqual({});
  expect(await casesOf("video=sent-2")).toMatchObject([{ status: "noted", signals: ["same_videos"] }]);
});

test("listing a member as a bot does not shrink its ring below the threshold", async () => {
  const [{ viewer }] = await plant("listed", ["2038-09-05"], 100, isNew);
  body(await admin("POST", "/bots", { pseudonym: viewer }));
  expect((await recount("2038-09-05")).dropped).toEqual({ ring: 297, bot: 4 });
});

test("a preview shows what a case would withhold, and saves none", async () => {
  const today = new Date().toISOString().slice(0, 10);
  await plant("early", [today], 120, isNew);
  expect(await recount(today)).toMatchObject({ final: false, dropped: { ring: 360 } });
  expect(await casesOf("creator=early")).toEqual([]);
});

test("an erased member's stand-in takes its place in every stored list", async () => {
  const [{ viewer }] = await plant("erased", ["2038-10-05"], 120, isNew);
  await recount("2038-10-05");
  async function mentions(pseudonym) {
    const listings = await Promise.all(["cases/", "samples/"].map((prefix) => env.VIEW_LOG.list({ prefix })));
    const keys = listings.flatMap(({ objects }) => objects.map(({ key }) => key));
    const texts = await Promise.all(keys.map(async (key) => (await env.VIEW_LOG.get(key)).text()));
    return texts.filter((text) => text.includes(pseudonym)).length;
  }
  expect(await mentions(viewer)).toBe(3);
  expect(await replacePseudonyms(env, new Map([[viewer, hex(7)]]))).toBeUndefined();
  expect([await mentions(viewer), await mentions(hex(7))]).toEqual([0, 2]);
});
