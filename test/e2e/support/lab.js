import { startServer } from "./server.js";

export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];

export const range = (length) => Array.from({ length }, (_, index) => index);

/** Maps with at most `width` calls in flight. */
export async function each(items, work, width = 16) {
  const results = [];
  const queue = items.entries();
  const lane = async () => {
    for (const [index, item] of queue) results[index] = await work(item, index);
  };
  await Promise.all(range(width).map(lane));
  return results;
}

/** Headers that put a report on one of 200 networks. Miniflare reads `request.cf` from MF-CF-Blob. */
export const fromHome = (index) => ({
  "cf-connecting-ip": `10.${index % 200}.${(index / 200) & 255}.9`,
  "mf-cf-blob": JSON.stringify({ asn: 1000 + (index % 200) }),
});

/** Starts lab-worker.js, with a default policy that neither refuses nor times out. `settings` go to `startServer`. */
export async function startLab(settings) {
  const server = await startServer({ main: "test/e2e/support/lab-worker.js", ...settings });
  const ask = async (action, content = {}) => {
    const reply = await server.call("POST", `/lab/${action}`, content);
    if (reply.status !== 200) throw new Error(reply.text);
    return reply.json;
  };
  const limits = [{ limit: 1e9, window: "1m" }];
  await server.admin("PUT", "/config", {
    policies: { default: { limits, timeout: "30s" }, uncounted: { limits, timeout: "30s", totals: false } },
  });
  return Object.assign(server, {
    advance: (ms) => ask("advance", { ms }),
    runClock: (running) => ask("run", { running }),
    meter: () => ask("meter"),
    isolates: (count) => ask("isolates", { count }),
    storage: () => ask("storage"),
    /** A limit call that has to be allowed. */
    async decide(call) {
      const reply = await server.api("POST", "/limit", call);
      if (reply.json?.reason !== "ok") throw new Error(reply.text);
    },
    /** Starts a play for each video, by viewers numbered from `first`, and returns the functions that report them. */
    plays: (videos, first = 0) =>
      each(videos, async (video, index) => {
        const { token } = (await server.api("POST", `/videos/${video}/plays`, { viewer: `viewer-${first + index}` }))
          .json;
        return async () => {
          const reply = await server.call(
            "POST",
            `/videos/${video}/views`,
            { token },
            { headers: fromHome(first + index) },
          );
          if (reply.status !== 202) throw new Error(reply.text);
        };
      }),
  });
}
