import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import worker from "../../src/index.ts";
import { advance, SECOND } from "./clock.js";

export { range } from "./synthetic.js";

export const BROWSER =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

/** Asserts a reply's status, and returns its JSON. */
export function body(reply, status = 200) {
  expect(reply.status, reply.text).toBe(status);
  return reply.json;
}

/** Calls the Worker with one set of bindings, which stands for one isolate. */
export function clientOf(bindings) {
  async function call(method, path, content, options = {}) {
    const { key, ip = "198.51.100.7", asn = 64500, host = "tallygate.test", headers } = options;
    const request = new Request(`https://${host}${path}`, {
      method,
      body: content === undefined || typeof content === "string" ? content : JSON.stringify(content),
      headers: {
        "user-agent": BROWSER,
        "cf-connecting-ip": ip,
        ...(key && { authorization: `Bearer ${key}` }),
        ...headers,
      },
      cf: { asn },
    });
    const response = await worker.fetch(request, bindings, createExecutionContext());
    const text = new TextDecoder().decode(await response.arrayBuffer());
    const json =
      /^application\/(problem\+)?json\b/.test(response.headers.get("content-type")) && text
        ? JSON.parse(text)
        : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }
  const api = (method, path, content, options) => call(method, path, content, { key: env.API_KEY, ...options });
  const admin = (method, path, content, options) =>
    call(method, `/admin${path}`, content, { key: env.ADMIN_KEY, ...options });

  /** Starts a signed-in play, and returns the function that reports it. */
  async function play(video, viewer, from, fields) {
    const path = `/videos/${encodeURIComponent(video)}`;
    const { token } = body(await api("POST", `${path}/plays`, { viewer, ...fields }), 201);
    return Object.assign(() => call("POST", `${path}/views`, { token }, from), { token });
  }

  return {
    call,
    api,
    admin,
    play,
    configure: async (document) => body(await admin("PUT", "/config", document)),
    limit: async (key, policy, more) => (await api("POST", "/limit", { key, policy, ...more })).json,
    views: async (video) => body(await call("GET", `/videos/${encodeURIComponent(video)}`)).views,
    /** Plays each `[video, viewer, from?, fields?]`, waits 30 s, and reports them all. */
    async watch(plays) {
      const reports = await Promise.all(plays.map((each) => play(...each)));
      await advance(30 * SECOND);
      for (const reply of await Promise.all(reports.map((report) => report()))) body(reply, 202);
    },
  };
}

export const { call, api, admin, play, configure, limit, views, watch } = clientOf(env);

/** A binding whose objects are reached through `intercept(method, send, name)`. */
export function intercepted(namespace, intercept = (_, send) => send()) {
  const stubOf = (name) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...values) =>
            intercept(method, () => namespace.getByName(name)[method](...values), name),
      },
    );
  return { getByName: stubOf };
}

/** Another isolate, with empty caches. `bindings` replace the real ones. */
export const newIsolate = (bindings) => clientOf({ ...env, KEYS: intercepted(env.KEYS), ...bindings });

/** A viewer's own address, on one of 200 networks. */
export const atHome = (index) => ({ ip: `10.${index % 200}.${(index / 200) & 255}.9`, asn: 1000 + (index % 200) });
