// npm run simulate -- [--seed 1] [--seeds 200] [--processes 1] [--story NAME] [--plant NAME] [--trace]
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadSimulation } from "./simulate.js";

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    seeds: { type: "string", default: "200" },
    processes: { type: "string", default: "1" },
    story: { type: "string" },
    plant: { type: "string" },
    trace: { type: "boolean", default: false },
  },
});

function wholeFlag(name, least) {
  if (!/^\d{1,9}$/.test(flags[name]) || Number(flags[name]) < least)
    throw new Error(`--${name} must be a whole number from ${least}`);
  return Number(flags[name]);
}

async function runSeeds(first, count) {
  const simulate = await loadSimulation(flags);
  const trace = flags.trace ? (nowMs, text) => console.log(new Date(nowMs).toISOString(), text) : undefined;
  const results = [];
  for (let seed = first; seed < first + count; seed++) {
    const result = await simulate(seed, trace);
    if (result.failure) console.log(`Seed ${seed} failed. ${result.failure}`);
    results.push(result);
    // A seed never leaves the promise queue, so this is where output is flushed and signals are heard.
    await new Promise(setImmediate);
  }
  const { user, system } = process.cpuUsage();
  return { results, cpuMs: (user + system) / 1000 };
}

/** Gives each process an equal run of the seeds. */
function runInProcesses(first, count, processes) {
  const startOf = (index) => first + Math.floor((count * index) / processes);
  const runs = Array.from({ length: processes }, async (_, index) => {
    const own = ["--seed", startOf(index), "--seeds", startOf(index + 1) - startOf(index), "--processes", 1];
    const child = fork(fileURLToPath(import.meta.url), [...process.argv.slice(2), ...own.map(String)]);
    child.on("exit", (code) => code === 0 || process.exit(1));
    return (await once(child, "message"))[0];
  });
  return Promise.all(runs);
}

function report(runs) {
  const results = runs.flatMap((run) => run.results);
  const reached = {};
  for (const [what, times] of results
    .flatMap(({ counts }) => Object.entries(counts))
    .sort(([a], [b]) => (a < b ? -1 : 1))) {
    reached[what] = { seeds: (reached[what]?.seeds ?? 0) + 1, times: (reached[what]?.times ?? 0) + times };
  }
  console.table(reached);
  const failed = results.filter(({ failure }) => failure);
  const events = results.reduce((sum, result) => sum + result.events, 0);
  const cpuMs = runs.reduce((sum, run) => sum + run.cpuMs, 0);
  console.log(
    `${results.length} seeds, ${failed.length} failed, ${events} events, ${Math.round(cpuMs / results.length)} ms of CPU a seed`,
  );
  if (failed.length === 0) return;
  const chosen = ["story", "plant"].map((name) => (flags[name] ? ` --${name} ${flags[name]}` : "")).join("");
  console.log(`Replay: npm run simulate -- --seed ${failed[0].seed} --seeds 1 --trace${chosen}`);
  process.exitCode = 1;
}

const [first, count] = [wholeFlag("seed", 0), wholeFlag("seeds", 1)];
const processes = Math.min(count, wholeFlag("processes", 1));
if (process.send) process.send(await runSeeds(first, count), () => process.disconnect());
else report(processes > 1 ? await runInProcesses(first, count, processes) : [await runSeeds(first, count)]);
