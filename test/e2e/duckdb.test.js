// Runs the audit query of docs/payouts.md in DuckDB, over the segments as they are stored.
import { createHmac } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, expect, test, vi } from "vitest";
import { range } from "./support/lab.js";
import { ROOT, SECRETS, startServer } from "./support/server.js";

const DAY = "2025-03-10";
const server = await startServer();
afterAll(() => server.stop());

const timeOf = (seconds) => new Date(Date.parse(DAY) + seconds * 1000).toISOString();
const hex = (number) => number.toString(16).padStart(32, "0");
async function admin(method, route, content) {
  const reply = await server.admin(method, route, content);
  expect(reply.status, reply.text).toBeLessThan(300);
  return reply.json;
}

function syntheticLines() {
  let tokens = 0;
  const view = (video, viewer, seconds, more) => ({ id: `${tokens++}`, video, viewer, at: timeOf(seconds), ...more });
  const logged = (number, more) => ({
    v: 1,
    id: hex(number),
    video: "film-0",
    viewer: hex(number),
    at: timeOf(5),
    ...more,
  });
  const regulars = range(3000).map((n) =>
    view(`film-${n % 7}`, `person-${n % 90}`, n * 4, { device: `phone-${n % 90}` }),
  );
  const isNew = { accountCreatedAt: timeOf(-3600) };
  return [
    ...regulars,
    ...regulars.slice(0, 100),
    ...range(130).map((n) => view(`film-${n}`, "restless", n)),
    ...range(2000).map((n) => view(`film-${200 + (n % 2)}`, `member-${n >> 1}`, n, isNew)),
    view("film-200", "real", 9, isNew),
    ...range(30).map((n) => logged(n, { anonymous: true, address: hex(1) })),
    ...range(10).map((n) => logged(100 + n, { network: 9, prefix: hex(n % 2), receivedAt: timeOf(40 + n) })),
  ];
}

test("the documented query gets the ledger's figures from the raw segments", async () => {
  await admin("PATCH", "/config", { payouts: { microsPerView: 2000 } });
  await admin("PUT", "/videos/film-1", { creator: "person-1" });
  await admin("POST", "/bots", { device: "phone-3" });
  const start = Date.parse(DAY) / 1000;
  const scope = {
    network: "AS9",
    prefixes: [hex(0)],
    fromSecond: start,
    wideFromSecond: start + 44,
    untilSecond: start + 47,
  };
  const db = await server.miniflare.getD1Database("DB");
  await db
    .prepare("INSERT INTO holds VALUES ('h', 'film-0', 1, 1, ?, '{}', 'rejected', NULL, NULL)")
    .bind(JSON.stringify(scope))
    .run();
  await admin(
    "POST",
    "/log",
    syntheticLines()
      .map((line) => JSON.stringify(line))
      .join("\n"),
  );
  const { id } = await admin("POST", "/recounts", { day: DAY });
  await vi.waitUntil(async () => (await admin("GET", `/recounts/${id}`)).status !== "running", { timeout: 60_000 });
  const run = await admin("GET", `/recounts/${id}`);
  expect(Object.keys(run.dropped).sort().join()).toBe(
    "address_cap,bot,own_view,rejected_burst,repeat_in_hour,repeated_token,ring,viewer_cap",
  );

  const folder = path.join(server.stateFolder, "copy");
  const bucket = await server.miniflare.getR2Bucket("VIEW_LOG");
  async function copy(key, name) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), Buffer.from(await (await bucket.get(key)).arrayBuffer()));
  }
  for (const key of (await admin("GET", `/recounts/${id}/segments`)).segments) await copy(key, key);
  await copy(run.inputs.findings, "findings.json");
  await copy(`recounts/${id}/rings.json`, "rings.json");
  const viewer = createHmac("sha256", SECRETS.HASH_SECRET).update("viewer:person-1").digest("hex").slice(0, 32);
  fs.writeFileSync(path.join(folder, "owners.csv"), `video,viewer\nfilm-1,${viewer}\n`);

  const [, query] = /```sql\n(.*?)```/s.exec(fs.readFileSync(path.join(ROOT, "docs/payouts.md"), "utf8"));
  const duckdb = await (await DuckDBInstance.create(":memory:", { file_search_path: folder })).connect();
  const audited = (await duckdb.runAndReadAll(query)).getRowObjects().map(({ video, views }) => [video, Number(views)]);
  const { videos } = await admin("GET", "/payouts/2025-03/videos");
  const ledger = videos.filter(({ views }) => views > 0).map(({ video, views }) => [video, views]);
  expect(Object.fromEntries(audited)).toEqual(Object.fromEntries(ledger));
  const paidViews = Object.fromEntries(audited)["film-1"];
  expect((await admin("GET", "/payouts/2025-03")).creators).toMatchObject([
    { views: paidViews, micros: paidViews * 2000 },
  ]);
});
