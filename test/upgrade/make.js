// Makes a fixture of what a release stores: node test/upgrade/make.js CHECKOUT
// CHECKOUT is a folder with that release in it, after `npm ci`. The traffic is synthetic.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { each, fromHome, MINUTE, range, SECOND, startLab } from "../e2e/support/lab.js";
import { SECRETS } from "../e2e/support/server.js";
import { CONFIG, GATED, PAID_DAYS, QUOTAS, READS, SHORT } from "./story.js";

const root = path.resolve(process.argv[2]);
const release = execFileSync("git", ["rev-parse", "--short=7", "HEAD"], { cwd: root, encoding: "utf8" }).trim();
const lab = await startLab({ main: "test/upgrade/recorder.js", root });

async function ok(call) {
  const { status, text, json } = await call;
  if (status >= 300) throw new Error(`${status} ${text}`);
  return json ?? text;
}

const startPlay = async (video, viewer) => (await ok(lab.api("POST", `/videos/${video}/plays`, { viewer }))).token;

/** `count` viewers, from viewer-0 on, watch a video. */
async function watch(video, count) {
  const reports = await lab.plays(Array(count).fill(video));
  await lab.advance(30 * SECOND);
  await each(reports, (report) => report());
}

/** On each day 30 viewers watch ana's video, and 12 watch bo's. The first month is then closed. */
async function payTwoMonths() {
  for (const [video, creator] of Object.entries({ cats: "ana", dogs: "bo" }))
    await ok(lab.admin("PUT", `/videos/${video}`, { creator }));
  await ok(lab.admin("PUT", "/videos/dogs", { carriedViews: 1000 }));
  await ok(lab.admin("POST", "/bots", { viewer: "listed-bot" }));
  for (const day of PAID_DAYS) {
    const line = (video, viewer) =>
      JSON.stringify({ id: `${day} ${video} ${viewer}`, video, viewer, at: `${day}T12:00:00Z` });
    const crowd = (video, count) => range(count).map((index) => line(video, `past-${index}`));
    await ok(
      lab.admin("POST", "/log", [...crowd("cats", 30), ...crowd("dogs", 12), line("cats", "listed-bot")].join("\n")),
    );
    const { id } = await ok(lab.admin("POST", "/recounts", { day }));
    while ((await ok(lab.admin("GET", `/recounts/${id}`))).status === "running") await pause(100);
  }
  await ok(lab.admin("POST", `/payouts/${PAID_DAYS[0].slice(0, 7)}/close`));
}

/** Traffic that has reached D1 and R2 by the end. One network's 20 views are held and rejected. */
async function delivered() {
  for (const caller of [{ key: "subscriber" }, GATED])
    await ok(lab.admin("PUT", "/assignments", { ...caller, policy: "pro" }));
  await ok(lab.api("POST", "/hits", { key: "page", count: 100 }));
  await watch("cats", 8);
  const tokens = await each(range(20), (index) => startPlay("farmed", `farm-${index}`));
  await lab.advance(30 * SECOND);
  for (const token of tokens) await ok(lab.call("POST", "/videos/farmed/views", { token }, { headers: fromHome(7) }));
  await lab.advance(3 * MINUTE);
}

/** Traffic that is still in journals, shards and the objects of videos and keys at the end. */
async function undelivered() {
  const token = await startPlay("cats", "latecomer");
  await ok(lab.api("POST", "/hits", { key: "journaled", count: 9 }));
  await watch("dogs", 3);
  await watch("viral", 45);
  for (const policy of QUOTAS) {
    for (const who of ["returning", "sleeping"])
      await ok(lab.api("POST", "/limit", { key: `${who} ${policy}`, policy, cost: 6 }));
  }
  await ok(lab.api("POST", "/limit", SHORT));
  const receipt = await ok(lab.api("POST", "/limit", { key: "metered", policy: QUOTAS[0], cost: 8, id: "job-1" }));
  // More than 128 ids fill a row of their own.
  await ok(
    lab.api(
      "POST",
      "/hits",
      range(150).map((index) => ({ key: "page", id: `hit-${index}` })),
    ),
  );
  await ok(
    lab.api(
      "POST",
      "/hits",
      range(12).map((index) => ({ key: "striped", id: `hit-${index}` })),
    ),
  );
  return { token, receipt };
}

try {
  await ok(lab.admin("PUT", "/config", CONFIG));
  await payTwoMonths();
  await delivered();
  await ok(lab.call("POST", "/pause"));
  const given = await undelivered();
  const reads = Object.fromEntries(await each(READS, async (route) => [route, await ok(lab.admin("GET", route))]));
  await ok(lab.admin("POST", "/recounts", { day: PAID_DAYS[1] }));

  const stored = JSON.parse(await ok(lab.call("GET", "/dump")));
  const migrations = fs.readdirSync(path.join(root, "src/platform/migrations"));
  const fixture = { release, secrets: SECRETS, migrations, ...given, reads, ...stored };
  fs.writeFileSync(new URL(`${release}.json.gz`, import.meta.url), gzipSync(JSON.stringify(fixture), { level: 9 }));
  fs.copyFileSync(path.join(root, "wrangler.toml"), new URL(`${release}.wrangler.toml`, import.meta.url));
  console.table(
    stored.objects.map(({ binding, name, rows, sql }) => ({ binding, name, rows: rows.length + sql.length })),
  );
} finally {
  await lab.stop();
}
