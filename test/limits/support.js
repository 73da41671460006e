import { env } from "cloudflare:workers";
import { intercepted, newIsolate } from "../support/api.js";

/** An isolate that keeps the reply of each call that it makes to an object. */
export function countingIsolate() {
  const replies = [];
  const KEYS = intercepted(env.KEYS, async (_, send) => {
    const reply = await send();
    replies.push(reply);
    return reply;
  });
  return { replies, ...newIsolate({ KEYS }) };
}
