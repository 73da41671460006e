// One seed's story: traffic under faults, the money under faults, and after each the model's checks.
import { gunzipSync } from "node:zlib";
import { chooseFaults, pause, perhapsOutage, wakeForgotten } from "./faults.js";
import { claimEqual } from "./model/claims.js";
import { checkHits } from "./model/hits.js";
import { checkAppendOnly, checkFinalCounts, checkRuns, checkStatements, realViews } from "./model/ledger.js";
import { checkLimits } from "./model/limits.js";
import { checkAllGone, faultInWrite } from "./model/storage.js";
import { checkLiveCounts, checkLog } from "./model/views.js";
import { LATEST_CALL_MS } from "./runtime/network.js";
import { DAY, HOUR, MIDNIGHT_MS, MINUTE, SECOND } from "./time.js";
import { Client, range } from "./traffic/client.js";
import { Finance } from "./traffic/finance.js";
import { HitTraffic } from "./traffic/hits.js";
import { LimitTraffic } from "./traffic/limits.js";
import { Operator } from "./traffic/operator.js";
import { VIDEOS, ViewTraffic } from "./traffic/views.js";

const KEYS = ["page", "striped", "bare", "quota", "meter", "paced"];

const logOf = (world) =>
  [...world.r2.stored]
    .filter(([name]) => name.startsWith("day="))
    .flatMap(([, { bytes }]) => gunzipSync(bytes).toString().trimEnd().split("\n"))
    .map((line) => JSON.parse(line));

const ledgerOf = (world) => world.d1.inspect("SELECT * FROM ledger");

async function readEach(client, names, path) {
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await client.must("GET", path + name)])),
  );
}

const readVideos = (client) => readEach(client, Object.keys(VIDEOS), "/admin/videos/");

async function runTraffic(world, { client, hits, views, operator }, traffic) {
  const { loop, random } = world;
  chooseFaults(world);
  for (const _ of range(random.between(2, 3))) {
    const spanMs = random.pick([2, 15, 40]) * SECOND;
    const episodes = [...traffic, operator].map((each) => each.episode(spanMs));
    await Promise.all([...episodes, perhapsOutage(world, spanMs + 40 * SECOND)]);
    await pause(world);
    if (traffic.includes(hits) && random.chance(0.3)) await operator.restripe();
  }

  world.endFaults();
  await loop.sleep(5 * MINUTE);
  if (world.counts.has("alarm given up"))
    await Promise.all([hits.send(2), views.touch(), client.must("GET", "/admin/health")]);
  wakeForgotten(world);
  await loop.sleep(15 * MINUTE);
}

/** Returns the logged views, each with its play. */
async function checkTraffic(world, { client, hits, limits, views, operator }) {
  const bounds = {
    skewMs: world.maxSkewMs,
    latestCallMs: LATEST_CALL_MS,
    // A journal recognises a repeated delivery for two hours. The recount drops a later one.
    mayRepeatLines: world.counts.has("alarm given up") || world.counts.has("outage of over an hour"),
  };
  const totals = await readEach(client, KEYS, "/totals?key=");
  await limits.readMeter();
  checkHits(hits, totals, bounds);
  checkLimits(limits, totals, bounds);

  const lines = logOf(world);
  const logged = checkLog(views.plays, lines, bounds);
  if (lines.length > logged.length) world.reached("line logged twice");
  const { holds } = await client.must("GET", "/admin/holds");
  for (const { status, reason } of holds) world.reached(`hold ${status} (${reason})`);
  checkLiveCounts(logged, views.counts, await readVideos(client), holds, operator.verdicts);
  claimEqual(ledgerOf(world).length, 0, "Rule 7: the number of ledger entries before any final recount");
  return logged;
}

/** Changes race with recounts. Whatever ran or died, the recounts that come last must leave the ledger exact. */
async function runMoneyRound(world, { client, finance }, logged, closing) {
  const entries = ledgerOf(world);
  chooseFaults(world);
  world.rates.delete("dropped alarm");
  await Promise.all([
    finance.stir(),
    perhapsOutage(world, 5 * SECOND, ["D1", "R2"]),
    closing && client.spread(1, 5 * SECOND, () => finance.tryClosing()),
  ]);
  const byHand = world.random.chance(0.6);
  if (!byHand) world.endFaults();
  const runs = await (byHand ? finance.recountByHand() : finance.recountByCron());
  world.endFaults();

  const { holds } = await client.must("GET", "/admin/holds");
  const real = realViews(logged, finance.imported, holds, finance.bots);
  const statements = await finance.readStatements();
  checkRuns(runs, real, VIDEOS, logOf(world));
  checkStatements(statements, finance.closed, real, VIDEOS, finance.microsPerView);
  checkFinalCounts(await readVideos(client), real);
  checkAppendOnly(entries, ledgerOf(world));
  if (statements[1].creators.some(({ adjustmentMicros }) => adjustmentMicros))
    world.reached("correction of a closed month");
}

async function runMoney(world, cast, logged) {
  const { client, finance } = cast;
  await world.loop.sleep(MIDNIGHT_MS + DAY + 3 * HOUR - world.loop.nowMs);
  await finance.importFirst();
  await runMoneyRound(world, cast, logged, false);
  await finance.changeRateAndOwner();
  await runMoneyRound(world, cast, logged, true);
  for (const { status, superseded } of (await client.must("GET", "/admin/recounts")).recounts) {
    world.reached(superseded ? "recount overtaken by a newer one" : `recount ${status}`);
  }
}

export async function playScenario(world) {
  const { loop, random } = world;
  loop.nowMs = MIDNIGHT_MS - random.between(0, random.pick([2 * MINUTE, 10 * MINUTE, 3 * HOUR]));
  world.maxSkewMs = random.pick([0, 0, 300, 3 * SECOND, 20 * SECOND]);
  if (world.maxSkewMs > 0) world.reached("clock skew");

  const client = new Client(world);
  const [hits, limits, views, operator] = [HitTraffic, LimitTraffic, ViewTraffic, Operator].map(
    (Kind) => new Kind(client),
  );
  const finance = new Finance(client, operator);
  const cast = { client, hits, limits, views, operator, finance };
  world.onWrite = ({ disk }, before) => {
    const fault = faultInWrite(before, disk.rows, operator);
    if (fault) world.defects.push(fault);
  };
  await operator.setUp({ policies: limits.policies, payouts: { microsPerView: finance.microsPerView } });

  const traffic = random.pick([[hits, limits], [views], [views, finance], [hits, limits, views, finance]]);
  await runTraffic(world, cast, traffic);
  const logged = await checkTraffic(world, cast);
  if (traffic.includes(finance) && random.chance(0.6)) await runMoney(world, cast, logged);

  await loop.sleep(400 * DAY);
  checkAllGone(world.hosts.values());
}
