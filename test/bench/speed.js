// Tallygate and a peer in turns, on synthetic traffic. An argument keeps the workloads whose names contain it.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { SECRETS, startServer } from "../e2e/support/server.js";
import { startPeer } from "./peer.js";
import { printTable, whole } from "./table.js";
import { load, post } from "./wrk.js";

const ROUNDS = 5;
const PLENTY = 1e9;
const KEY = `authorization = "Bearer ${SECRETS.API_KEY}"`;
const ALLOWED = 'status == 200 and not body:find("degraded")';
const REFUSED = "status == 429";

const [ours, peer] = [await startServer(), await startPeer()];
const agent = new http.Agent({ keepAlive: true });
const wanted = (name) => name.includes(process.argv[2] ?? "");
const ms = (time) => time.toFixed(time < 10 ? 2 : 0);

/** The round with the median `score`, after one to warm up. */
async function median(round, score) {
  await round(0);
  const results = [];
  for (let number = 1; number <= ROUNDS; number++) results.push(await round(number));
  return results.sort((a, b) => score(a) - score(b))[ROUNDS >> 1];
}

function limitLoad(url, { name, keys = 1, good = ALLOWED, ...options }, field) {
  return load(url, {
    request: post("/limit", `'{"key":"${name} ' .. (n % ${keys}) .. '",${field}}'`, KEY),
    good,
    ...options,
  });
}
const ourLoad = (workload) => limitLoad(ours.url, workload, `"policy":"${workload.policy ?? "plenty"}"`);
const peerLoad = (workload) => limitLoad(peer.url, workload, `"limit":${workload.limit ?? PLENTY}`);

/** Takes a token for a new viewer with every request, and returns a round that reports each once. */
async function viewRounds() {
  const tokensOf = (round) => path.join(ours.stateFolder, `tokens-${round}`);
  for (let round = 0; round <= ROUNDS; round++) {
    await load(ours.url, {
      setup: `file = io.open(${JSON.stringify(tokensOf(round))}, "w") file:setvbuf("line")`,
      request: post("/videos/viral/plays", `'{"viewer":"${round}-' .. n .. '"}'`, KEY),
      good: "status == 201",
      onGood: `file:write(body:match('"token":"([^"]+)"'), "\\n")`,
      seconds: 5,
    });
  }
  await pause(30_000);
  const from = `["cf-connecting-ip"] = "10." .. (n % 200) .. "." .. (n % 251) .. ".9", ["mf-cf-blob"] = '{"asn":' .. (1000 + n % 200) .. '}'`;
  return async (round) => {
    const result = await load(ours.url, {
      setup: `tokens = {} for line in io.lines(${JSON.stringify(tokensOf(round))}) do tokens[#tokens + 1] = line end`,
      request: post("/videos/viral/views", `'{"token":"' .. (tokens[n] or "") .. '"}'`, from),
      good: "status == 202",
    });
    if (result.requests >= fs.readFileSync(tokensOf(round), "utf8").split("\n").length)
      throw new Error("The tokens ran out");
    return result;
  };
}

const FLOOD = { name: "A refused flood", policy: "tight", limit: 100, good: REFUSED };
const COMPARED = [
  { name: "One hot key" },
  FLOOD,
  { name: "One hot key, leased", policy: "leased" },
  { name: "One connection", connections: 1 },
  { name: "View reports on one video", prepare: viewRounds },
  { name: "500 keys", keys: 500 },
];

async function compare() {
  const rows = [];
  for (const workload of COMPARED.filter(({ name }) => wanted(name))) {
    const ourRound = (await workload.prepare?.()) ?? (() => ourLoad(workload));
    const [us, them] = await median(
      async (round) => [await ourRound(round), await peerLoad(workload)],
      ([a, b]) => a.rate / b.rate,
    );
    const figures = [us, them].flatMap(({ rate, p50Ms, p99Ms }) => [whole(rate), `${ms(p50Ms)} / ${ms(p99Ms)}`]);
    rows.push([workload.name, ...figures, `${(us.rate / them.rate).toFixed(2)}×`]);
  }
  if (rows.length > 0)
    printTable(["Workload", "A second", "p50 / p99 ms", "Peer, a second", "Peer, p50 / p99 ms", "Ratio"], rows);
}

/** Times one call after another on a second key, a few milliseconds apart, for four seconds. */
async function probe() {
  const options = { method: "POST", agent, headers: { authorization: `Bearer ${SECRETS.API_KEY}` } };
  const times = [];
  for (const endMs = performance.now() + 4000; performance.now() < endMs; await pause(3)) {
    const startMs = performance.now();
    const request = http.request(`${ours.url}/limit`, options).end('{"key":"Bystander","policy":"plenty"}');
    const [response] = await once(request, "response");
    await once(response.resume(), "end");
    times.push(performance.now() - startMs);
  }
  times.sort((a, b) => a - b);
  return { p99Ms: times[Math.floor(times.length * 0.99)], worstMs: times.at(-1) };
}

async function bystander() {
  await ourLoad(FLOOD);
  const perSecond = (await ourLoad(FLOOD)).rate / 2;
  const [quiet, loaded, { rate }] = await median(
    async () => [await probe(), ...(await Promise.all([probe(), ourLoad({ ...FLOOD, perSecond, seconds: 4 })]))],
    ([a, b]) => b.p99Ms / a.p99Ms,
  );
  printTable(
    ["Flood, a second", "Second key's quiet p99 ms", "Its p99 ms in the flood", "Ratio", "Its worst ms"],
    [
      [
        whole(rate),
        ms(quiet.p99Ms),
        ms(loaded.p99Ms),
        `${(loaded.p99Ms / quiet.p99Ms).toFixed(2)}×`,
        ms(loaded.worstMs),
      ],
    ],
  );
}

async function batches() {
  const [entries, count] = [10, 1000];
  const batch = JSON.stringify(Array(entries).fill({ key: "batched", count }));
  const { rate } = await median(
    () => load(ours.url, { request: post("/hits", `'${batch}'`, KEY), good: "status == 200" }),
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
  // The comparison goes last, because its 500 keys leave alarms that would disturb the others.
  if (wanted("Bystander")) await bystander();
  if (wanted("Batches")) await batches();
  await compare();
} finally {
  agent.destroy();
  await Promise.all([ours.stop(), peer.stop()]);
}
