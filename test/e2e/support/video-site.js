// A site that embeds the player. Its pages, its videos and Tallygate are on three origins.
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { webm } from "./webm.js";

const FAULT_HEADERS = Object.entries({
  "retry-after": "1",
  "access-control-allow-origin": "*",
  "access-control-expose-headers": "retry-after",
});

async function listen(handle) {
  const listener = http.createServer((request, response) => handle(request, response).catch(() => response.destroy()));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return Object.assign(listener, { url: `http://127.0.0.1:${listener.address().port}` });
}

/**
 * Each test has a site of its own. `calls` lists the plays and reports that reached it, with their answers.
 * `faults` are answers to give in place of the next ones: a status, or "drop" to cut the connection.
 */
export async function startSite(server, frame) {
  const site = { html: "", calls: [], faults: { plays: [], views: [], token: [] }, stall: undefined };

  async function answer(call, response, forward) {
    const fault = site.faults[call.kind].shift();
    const reply = fault ? { status: fault, text: "Not JSON", headers: FAULT_HEADERS } : await forward();
    site.calls.push({ ...call, status: reply.status, atMs: performance.now() });
    const passed = [...reply.headers].filter(([name]) => /^(access-control-|retry-after|content-type)/.test(name));
    // A browser itself resends a request whose reused connection is cut, so none is reused.
    if (fault === "drop") response.destroy();
    else response.writeHead(reply.status, [...passed.flat(), "connection", "close"]).end(reply.text);
  }

  const tallygate = await listen(async (request, response) => {
    const {
      method,
      url,
      headers: { origin, "user-agent": agent, "content-type": type },
    } = request;
    const body = await text(request);
    const headers = { "user-agent": agent, ...(origin && { origin }), ...(type && { "content-type": type }) };
    const forward = () => server.call(method, url, body || undefined, { headers });
    const [, , video, kind] = url.split("/");
    if (kind) return answer({ kind, method, type, video: decodeURIComponent(video) }, response, forward);
    response.writeHead(200, { "content-type": "text/javascript", connection: "close" }).end((await forward()).text);
  });

  const pages = await listen(async (request, response) => {
    const { method, url, headers } = request;
    if (url !== "/token")
      return response
        .writeHead(200, { "content-type": "text/html; charset=utf-8", "set-cookie": "user=ana" })
        .end(site.html);
    const { video } = JSON.parse(await text(request));
    const forward = () => server.api("POST", `/videos/${encodeURIComponent(video)}/plays`, { viewer: headers.cookie });
    return answer(
      { kind: "token", method, video, cookie: headers.cookie, type: headers["content-type"] },
      response,
      forward,
    );
  });

  /** Serves `/<seconds>.webm`. While `site.stall` is pending, it holds back all but the first third. */
  const media = await listen(async (request, response) => {
    const file = webm(frame, Number.parseInt(request.url.slice(1), 10));
    const start = Number(/\d+/.exec(request.headers.range)?.[0] ?? 0);
    response.writeHead(206, {
      "content-type": "video/webm",
      "content-length": file.length - start,
      "content-range": `bytes ${start}-${file.length - 1}/${file.length}`,
      "accept-ranges": "bytes",
    });
    const held = Math.max(start, Math.floor(file.length / 3));
    response.write(file.subarray(start, held));
    await site.stall;
    response.end(file.subarray(held));
  });

  return Object.assign(site, {
    url: pages.url,
    playerUrl: `${tallygate.url}/player.js`,
    mediaUrl: (seconds) => `${media.url}/${seconds}.webm`,
    stop() {
      for (const listener of [tallygate, pages, media]) listener.close().closeAllConnections();
    },
  });
}
