// Tallygate and two peers in turns, on synthetic traffic: npm run bench -- [NAME...] [--rounds 5] [--seconds 3]
// Each NAME keeps the workloads whose names contain it.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { each, range } from "../e2e/support/lab.js";
import { SECRETS, startServer } from "../e2e/support/server.js";
import { readArguments } from "./arguments.js";
import { keysOfOnePool } from "./one-pool.js";
import { startPeer } from "./peer.js";
import { startRedisPeer } from "./redis-peer.js";
import { printTable, whole } from "./table.js";
import { load, post } from "./wrk.js";

const { wanted, rounds: ROUNDS, seconds: SECONDS } = readArguments({ rounds: 5, seconds: 3 });
const PLENTY = 1e9;
const KEY = `authorization = "Bearer ${SECRETS.API_KEY}"`;
const ALLOWED = 'status == 200 and not body:find("degraded")';
const REFUSED = "status == 429";

const ours = await startServer();
const running = [ours];
const agent = new http.Agent({ keepAlive: true });
const ms = (time) => time.toFixed(time < 10 ? 2 : 0);

/** The round with the median `score`, after one to warm up. */
async function median(round, score) {
  await round(0);
  const results = [];
  for (let number = 1; number <= ROUNDS; number++) results.push(await round(number));
  return results.sort((a, b) => score(a) - score(b))[ROUNDS >> 1];
}

/** Each request picks one of `keys` keys at random. They are `name` and a number, or `name` alone if there is one. */
function limitLoad(url, { name, keys = 1, good = ALLOWED, ...options }, field) {
  const key = keys === 1 ? name : `${name} ' .. math.random(${keys}) .. '`;
  return load(url, {
    setup: `math.randomseed(${Date.now() % 1e9})`,
    request: post("/limit", `'{"key":"${key}",${field}}'`, KEY),
    good,
    seconds: SECONDS,
    ...options,
  });
}
const ourLoad = (workload) => limitLoad(ours.url, workload, `"policy":"${workload.policy ?? "plenty"}"`);
const peerLoad = (peer, workload) => limitLoad(peer.url, workload, `"limit":${workload.limit ?? PLENTY}`);

/** Uses each key once, so that the rounds find them all stored. */
async function storeKeys(workload) {
  for (let first = 1; first <= workload.keys; first += 1000) {
    const calls = range(1000).map((index) => ({ key: `${workload.name} ${first + index}`, policy: "plenty" }));
    const reply = await ours.api("POST", "/limit/batch", calls);
    if (reply.status !== 200) throw new Error(reply.text);
  }
  return () => ourLoad(workload);
}

/** Posts JSON with the API key, and returns the reply's text. It takes a small part of the CPU that `fetch` does. */
async function send(route, content) {
  const options = { method: "POST", agent, headers: { authorization: `Bearer ${SECRETS.API_KEY}` } };
  const [response] = await once(http.request(ours.url + route, options).end(JSON.stringify(content)), "response");
  return text(response);
}

/** Starts plays by new viewers on `keys` videos, and returns a round that reports each once. */
async function viewRounds({ keys: videos = 1 }) {
  // A report is a decision and more, so this many outlast a round.
  const count = Math.ceil((await ourLoad({ name: "Pace" })).rate * SECONDS * 1.3);
  const playsOf = (round) => path.join(ours.stateFolder, `plays-${round}`);
  for (let round = 0; round <= ROUNDS; round++) {
    const start = async (viewer) => {
      const video = `of-${videos}-${Math.floor(Math.random() * videos)}`;
      const { token } = JSON.parse(await send(`/videos/${video}/plays`, { viewer: `${round}-${viewer}` }));
      return `${video} ${token}\n`;
    };
    fs.writeFileSync(playsOf(round), (await each(range(count), start, 32)).join(""));
  }
  await pause(30_000);
  const from = `["cf-connecting-ip"] = "10." .. (n % 200) .. "." .. (n % 251) .. ".9", ["mf-cf-blob"] = '{"asn":' .. (1000 + n % 200) .. '}'`;
  const report = post(`/videos/" .. video .. "/views`, `'{"token":"' .. token .. '"}'`, from);
  return async (round) => {
    const result = await load(ours.url, {
      setup: `plays = {} for line in io.lines(${JSON.stringify(playsOf(round))}) do plays[#plays + 1] = line end`,
      request: `local video, token = (plays[n] or "none none"):match("(.*) (.*)") ${report}`,
      good: "status == 202",
      seconds: SECONDS,
    });
    if (result.requests >= count) throw new Error("The tokens ran out");
    return result;
  };
}

/** The first peer needs a live object for each key, and local workerd cannot hold many more. */
const MOST_PEER_KEYS = 500;

const FLOOD = { name: "A refused flood", policy: "tight", limit: 100, good: REFUSED };
const COMPARED = [
  { name: "One hot key" },
  FLOOD,
  { name: "One hot key, leased", policy: "leased" },
  { name: "One connection", connections: 1 },
  { name: "View reports on one video", prepare: viewRounds },
  { name: "View reports on 500 videos", keys: 500, prepare: viewRounds },
  { name: "500 keys", keys: 500 },
  { name: "100,000 keys", keys: 100_000, prepare: storeKeys },
];

async function compare(workloads) {
  for (const start of [startPeer, startRedisPeer]) running.push(await start());
  const [, peer, redis] = running;
  const rows = [];
  for (const workload of workloads) {
    const ourRound = (await workload.prepare?.(workload)) ?? (() => ourLoad(workload));
    const peerWorkload = { ...workload, keys: Math.min(workload.keys ?? 1, MOST_PEER_KEYS) };
    const [us, ...peers] = await median(
      async (round) => [await ourRound(round), await peerLoad(peer, peerWorkload), await peerLoad(redis, workload)],
      ([a, b]) => a.rate / b.rate,
    );
    const figures = ({ rate, p50Ms, p99Ms }) => [whole(rate), `${ms(p50Ms)} / ${ms(p99Ms)}`];
    const beside = (them) => [...figures(them), `${(us.rate / them.rate).toFixed(2)}×`];
    rows.push([workload.name, ...figures(us), ...peers.flatMap(beside)]);
  }
  const headings = (who) => [`${who}, a second`, "p50 / p99 ms"];
  printTable(["Workload", ...headings("Tallygate"), ...headings("Peer"), "Ratio", ...headings("Redis"), "Ratio"], rows);
}

/** Times one call after another on a quiet key, some 50 a second, which is too few to move it out of its pool. */
async function probe(key) {
  const times = [];
  for (const endMs = performance.now() + 2000 * SECONDS; performance.now() < endMs; await pause(20)) {
    const startMs = performance.now();
    await send("/limit", { key, policy: "plenty" });
    times.push(performance.now() - startMs);
  }
  times.sort((a, b) => a - b);
  return { p99Ms: times[Math.floor(times.length * 0.99)], worstMs: times.at(-1) };
}

/** Each round floods a new key of the quiet key's pool, at half the rate that the machine can serve. */
async function bystander() {
  const keys = await keysOfOnePool("Bystander");
  const quietKey = keys.next().value;
  const rows = [];
  for (const [kind, flood] of Object.entries({ Refused: FLOOD, Allowed: { name: "An allowed flood" } })) {
    await ourLoad(flood);
    const perSecond = (await ourLoad(flood)).rate / 2;
    const floodNewKey = () => ourLoad({ ...flood, name: keys.next().value, perSecond, seconds: 2 * SECONDS });
    const [quiet, loaded, { rate }] = await median(
      async () => [await probe(quietKey), ...(await Promise.all([probe(quietKey), floodNewKey()]))],
      ([a, b]) => b.p99Ms / a.p99Ms,
    );
    const ratio = `${(loaded.p99Ms / quiet.p99Ms).toFixed(2)}×`;
    rows.push([kind, whole(rate), ms(quiet.p99Ms), ms(loaded.p99Ms), ratio, ms(loaded.worstMs)]);
  }
  printTable(
    ["Flood in its pool", "A second", "Quiet key's p99 ms before", "In the flood", "Ratio", "Its worst ms"],
    rows,
  );
}

async function batches() {
  const [entries, count] = [10, 1000];
  const batch = JSON.stringify(Array(entries).fill({ key: "batched", count }));
  const { rate } = await median(
    () => load(ours.url, { request: post("/hits", `'${batch}'`, KEY), good: "status == 200", seconds: SECONDS }),
    (result) => result.rate,
  );
  const hits = entries * count;
  printTable(
    ["Hits in a call", "Calls a second", "Hits a second", "Calls for 10 million"],
    [[whole(hits), whole(rate), whole(rate * hits), whole(1e7 / hits)]],
  );
}

try {
  const hourly = (limit, more) => ({ limits: [{ limit, window: "1h" }], ...more });
  await ours.admin("PUT", "/config", {
    policies: { plenty: hourly(PLENTY), tight: hourly(100), leased: hourly(PLENTY, { consistency: "leased" }) },
  });
  // The comparison goes last, because its many keys leave alarms that would disturb the others.
  if (wanted("Bystander")) await bystander();
  if (wanted("Batches")) await batches();
  const compared = COMPARED.filter(({ name }) => wanted(name));
  if (compared.length > 0) await compare(compared);
} finally {
  agent.destroy();
  await Promise.all(running.map((server) => server.stop()));
}
