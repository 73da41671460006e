// One seed's story: traffic under faults, then calm, then the model's checks.
import { gunzipSync } from "node:zlib";
import { checkHits } from "./model/hits.js";
import { checkLimits } from "./model/limits.js";
import { checkAllGone, faultInWrite } from "./model/storage.js";
import { checkLiveCounts, checkLog } from "./model/views.js";
import { LATEST_CALL_MS } from "./runtime/network.js";
import { DAY, HOUR, MINUTE, SECOND } from "./time.js";
import { Client, range } from "./traffic/client.js";
import { HitTraffic } from "./traffic/hits.js";
import { LimitTraffic } from "./traffic/limits.js";
import { Operator } from "./traffic/operator.js";
import { VIDEOS, ViewTraffic } from "./traffic/views.js";

export const FAULTS = [
  "lost call",
  "lost reply",
  "late call",
  "late reply",
  "call that lands after failing",
  "repeated call",
  "overloaded object",
  "eviction",
  "object crash",
  "isolate crash",
  "failing alarm",
  "late alarm",
  "repeated alarm",
  "dropped alarm",
];

export const OUTAGES = ["D1", "R2", "KEYS", "VIDEOS", "SHARDS", "JOURNALS"];

/** An hour, a day and a month end here, and most seeds run across it. */
const MIDNIGHT_MS = Date.parse("2031-04-01T00:00:00Z");
/** The product takes an alarm to be lost once it is two minutes late. */
const ALARM_LOST_MS = 2 * MINUTE;

/** Each seed has its own few faults. With all of them at once, the frequent ones would hide the rest. */
function chooseFaults(world) {
  const { random } = world;
  const share = random.pick([0.2, 0.5, 0.8]);
  for (const fault of FAULTS) if (random.chance(share)) world.rates.set(fault, random.pick([0.01, 0.03, 0.08]));
}

async function outage(client, spanMs) {
  const { world } = client;
  if (!world.random.chance(0.5)) return;
  const lengthMs = world.random.between(SECOND, world.random.pick([20 * SECOND, 3 * MINUTE]));
  await client.spread(1, spanMs + 40 * SECOND, () => world.startOutage(world.random.pick(OUTAGES), lengthMs));
}

/** The time between two episodes. No client waits through it, so an outage here can outlast ids and tokens. */
function pause(world) {
  const { loop, random } = world;
  const lengthMs = random.between(0, random.pick([5 * SECOND, 5 * SECOND, 6 * MINUTE, 70 * MINUTE, 3 * HOUR]));
  if (random.chance(0.08)) {
    world.startOutage(random.pick(OUTAGES), lengthMs);
    if (lengthMs > HOUR) world.reached("outage of over an hour");
  }
  return loop.sleep(lengthMs);
}

/**
 * An object whose alarm was dropped sets it again with its next write. One that is never called again cannot,
 * so the simulator stands in for that call. An object that did write has no such help.
 */
function wakeForgotten(world) {
  for (const host of world.hosts.values()) {
    if (host.strandedMs === null || host.wroteMs > host.strandedMs + ALARM_LOST_MS + 2 * world.maxSkewMs + SECOND)
      continue;
    world.reached("dropped alarm that no call made good", `${host.binding} ${host.name}`);
    host.revive();
  }
}

const logOf = (world) =>
  [...world.r2.stored]
    .filter(([name]) => name.startsWith("day="))
    .flatMap(([, { bytes }]) => gunzipSync(bytes).toString().trimEnd().split("\n"))
    .map((line) => JSON.parse(line));

async function readEach(names, read) {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));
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
  const traffic = random.pick([[hits, limits], [views], [views], [hits, limits, views]]);
  world.onWrite = ({ disk }, before) => {
    const fault = faultInWrite(before, disk.rows, operator);
    if (fault) world.defects.push(fault);
  };
  await operator.setUp({ policies: limits.policies });
  world.restartIsolates();

  chooseFaults(world);
  for (const _ of range(random.between(2, 3))) {
    const spanMs = random.pick([2, 15, 40]) * SECOND;
    await Promise.all([...[...traffic, operator].map((each) => each.episode(spanMs)), outage(client, spanMs)]);
    await pause(world);
    if (traffic.includes(hits) && random.chance(0.3)) await operator.restripe();
  }

  world.endFaults();
  await loop.sleep(5 * MINUTE);
  if (world.counts.has("alarm given up"))
    await Promise.all([hits.send(2), views.touch(), client.must("GET", "/admin/health")]);
  wakeForgotten(world);
  await loop.sleep(15 * MINUTE);

  const bounds = {
    skewMs: world.maxSkewMs,
    latestCallMs: LATEST_CALL_MS,
    // A journal recognises a repeated delivery for two hours. The recount drops a later one.
    mayRepeatLines: world.counts.has("alarm given up") || world.counts.has("outage of over an hour"),
  };
  const keys = ["page", "striped", "bare", "quota", "meter", "paced"];
  const totals = await readEach(keys, (key) => client.must("GET", `/totals?key=${key}`));
  await limits.readMeter();
  checkHits(hits, totals, bounds);
  checkLimits(limits, totals, bounds);

  const logged = checkLog(views.plays, logOf(world), bounds);
  const { holds } = await client.must("GET", "/admin/holds");
  for (const { status, reason } of holds) world.reached(`hold ${status} (${reason})`);
  const details = await readEach(Object.keys(VIDEOS), (video) => client.must("GET", `/admin/videos/${video}`));
  checkLiveCounts(logged, views.counts, details, holds, operator.verdicts);

  await loop.sleep(400 * DAY);
  checkAllGone(world.hosts.values());
}
