import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createClient } from "../../src/client/index.ts";
import worker from "../../src/index.ts";

/**
 * A client whose calls reach the Worker through `wire(deliver, { number, signal })`.
 * `sent` gathers the bodies that it sent, and `errors` what it told `onError`.
 */
export function connect(options = {}, wire = (deliver) => deliver()) {
  const [sent, errors] = [[], []];
  const client = createClient({
    url: "https://tallygate.test/",
    key: env.API_KEY,
    timeoutMs: 60_000,
    onError: (error) => errors.push(error.code),
    async fetch(url, init) {
      sent.push(init.body && JSON.parse(init.body));
      const deliver = (bindings = env) => worker.fetch(new Request(url, init), bindings, createExecutionContext());
      return wire(deliver, { number: sent.length, signal: init.signal });
    },
    ...options,
  });
  return { client, sent, errors };
}

export const down = () => Promise.reject(new TypeError("fetch failed"));

export const silent = (_, { signal }) =>
  new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** The first calls arrive, but their replies do not. */
export const losingReplies =
  (count) =>
  async (deliver, { number }) => {
    const reply = await deliver();
    return number <= count ? down() : reply;
  };
