// Times `tallygate replay` on a synthetic log. Run as `npm run build:cli && node test/bench/replay.js [lines] [callers]`.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { replay } from "../../dist/src/cli/replay/replay.js";

const [lines = 1_000_000, callers = 200_000] = process.argv.slice(2).map(Number);
const LINES_PER_SECOND = 200;
const AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

const DRAFT = {
  policies: {
    callers: {
      limits: [
        { limit: 10, window: "1s" },
        { limit: 1000, window: "1h", algorithm: "sliding-window" },
      ],
    },
    logins: { limits: [{ limit: 5, window: "15m", algorithm: "sliding-log" }], penalties: ["1m", "15m"] },
  },
  sites: [
    {
      host: "shop.example",
      rules: [
        { name: "backstop", path: "/*" },
        { name: "callers", path: "/api/*", policy: "callers", key: ["query:token"] },
        { name: "login", path: "/login", methods: ["POST"], policy: "logins" },
      ],
    },
  ],
};

/** A few callers make most requests, and one in five is on IPv6. */
function lineAt(index) {
  const caller = Math.floor(callers * Math.random() ** 4);
  const [high, low] = [caller >> 8, caller & 255];
  const client =
    caller % 5 ? `10.${high >> 8}.${high & 255}.${low}` : `2001:db8:${high.toString(16)}:${low.toString(16)}00::1`;
  const clock = new Date((1000 * index) / LINES_PER_SECOND).toISOString().slice(11, 19);
  const request = Math.random() < 0.1 ? "POST /login" : `GET /api/items/${index}?token=t${caller}`;
  return `${client} - - [10/Oct/2026:${clock} +0000] "${request} HTTP/1.1" 200 512 "https://shop.example/" "${AGENT}"\n`;
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tallygate-replay-"));
const [log, draft] = ["access.log", "draft.json"].map((name) => path.join(folder, name));
try {
  fs.writeFileSync(draft, JSON.stringify(DRAFT));
  for (let start = 0; start < lines; start += 10_000) {
    const length = Math.min(10_000, lines - start);
    fs.appendFileSync(log, Array.from({ length }, (_, index) => lineAt(start + index)).join(""));
  }
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const { requests, refused } = await replay(log, draft, { top: 10 });
  const { user, system } = process.cpuUsage(startCpu);
  console.log({
    requests,
    refused,
    seconds: Math.round(performance.now() - startMs) / 1000,
    cpuSeconds: (user + system) / 1e6,
    peakMegabytes: Math.round(process.resourceUsage().maxRSS / 1024),
  });
} finally {
  fs.rmSync(folder, { recursive: true });
}
