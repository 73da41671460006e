// Drives wrk, against loopback only and for a fixed time.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

/**
 * `request` is the body of a Lua function of `n`, the request's number. `good` is a Lua condition on `status`
 * and `body`, and only replies that meet it are counted. `perSecond` paces the requests at random intervals.
 */
export async function load(url, { request, good, setup = "", connections = 64, seconds = 3, perSecond }) {
  if (new URL(url).hostname !== "127.0.0.1") throw new Error("Benchmarks run against loopback only");
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate-wrk-"));
  const script = path.join(folder, "load.lua");
  const pacing =
    perSecond && `function delay() return -math.log(1 - math.random()) * ${(1000 * connections) / perSecond} end`;
  fs.writeFileSync(
    script,
    `local n, worker = 0, nil
    counted = 0
    function setup(thread) worker = thread end
    function init() ${setup} end
    function request() n = n + 1 ${request} end
    function response(status, headers, body) if ${good} then counted = counted + 1 end end
    ${pacing || ""}
    function done(summary, latency)
      print("result", worker:get("counted"), summary.requests, summary.duration, latency:percentile(50), latency:percentile(99))
    end`,
  );
  try {
    const { stdout } = await promisify(execFile)("wrk", [
      "-t1",
      `-c${connections}`,
      `-d${seconds}s`,
      "--timeout",
      "10s",
      "-s",
      script,
      url,
    ]);
    const [counted, requests, micros, p50, p99] = /^result\s(.*)/m.exec(stdout)[1].split(/\s/).map(Number);
    return { counted, requests, rate: (counted * 1e6) / micros, p50Ms: p50 / 1000, p99Ms: p99 / 1000 };
  } catch (error) {
    throw error.code === "ENOENT"
      ? new Error("The benchmark needs wrk on the PATH, as from `apt-get install wrk`.")
      : error;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** The Lua for a POST. `content` and `headers` are Lua too. */
export const post = (route, content, headers = "") =>
  `return wrk.format("POST", "${route}", {["content-type"] = "application/json", ${headers}}, ${content})`;
