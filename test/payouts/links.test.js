import { env } from "cloudflare:workers";
import { beforeAll, expect, test } from "vitest";
import { toCursor } from "../../src/payouts/ledger/cursor.ts";
import { admin, body, call, configure, newIsolate } from "../support/api.js";
import { crowd, goTo, importViews, own, recount, view } from "./support.js";

const DAY = "2040-02-03";
const open = (path, accept = "application/json", client = { call }) =>
  client.call("GET", path, undefined, { headers: { accept } });
const linkOf = async (creator, more) => new URL(body(await admin("POST", "/links", { creator, ...more })).url).pathname;

beforeAll(async () => {
  await configure({ payouts: { microsPerView: 1_234_500 } });
  await own("<i>cats", "<b>ana");
  await own("dogs", "<b>ana2");
  await importViews([...crowd(DAY, "<i>cats", 3), view(DAY, "<i>cats", "viewer-0", 5), ...crowd(DAY, "dogs", 2)]);
  await recount(DAY);
});

test("a link shows one creator's figures and nobody else's, as JSON or as a page in plain words", async () => {
  const path = await linkOf("<b>ana");
  expect(body(await open(`${path}?utm_source=mail`))).toMatchObject({
    statements: [{ month: "2040-02", creator: "<b>ana", micros: 3_703_500, payMinorUnits: 370 }],
    videos: [{ video: "<i>cats", views: 3, dropped: { repeat_in_hour: 1 } }],
  });
  const { text, headers } = await open(path, "text/html,*/*");
  for (const words of ["February 2040", "3.7035 USD", "3.70 USD", "watched again within the hour", "&lt;i&gt;cats"])
    expect(text).toContain(words);
  expect(text).not.toMatch(/<b>|<i>|dogs|ana2|false|undefined/);
  expect(headers.get("cache-control")).toContain("no-store");
});

test("a cursor or a month opens nobody else's videos", async () => {
  const cursor = toCursor({ creator: "<b>ana2", video: "" });
  const { videos } = body(await open(`${await linkOf("<b>ana")}?month=2040-02&cursor=${cursor}`));
  expect(videos.map(({ video }) => video)).toEqual(["<i>cats"]);
  expect((await open(await linkOf("stranger"), "text/html")).text).toContain("nothing here yet");
});

test("a link ends when it is changed, when its secret is retired, and when it expires", async () => {
  const path = await linkOf("<b>ana", { expiresIn: "1h" });
  const other = (await linkOf("<b>ana2")).split(".")[1];
  for (const changed of [path.slice(0, -1), path.split(".").with(1, other).join(".")]) body(await open(changed), 404);
  body(await open(path, undefined, newIsolate({ TOKEN_SECRET: `new, ${env.TOKEN_SECRET}` })));
  body(await open(path, undefined, newIsolate({ TOKEN_SECRET: "new" })), 404);
  goTo(new Date(Date.now() + 3_600_000).toISOString());
  expect(body(await open(path), 410).code).toBe("link_expired");
  expect(await open(path, "text/html")).toMatchObject({
    status: 410,
    text: expect.stringContaining("Ask for a new one"),
  });
});
