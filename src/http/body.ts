import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { MAX_BODY_BYTES } from "../platform/bounds.ts";
import { Problem } from "../platform/problem.ts";

/** Reads the body as UTF-8 text, whatever its Content-Type says, without a byte-order mark. */
export async function readText(c: Context, maxBytes: number): Promise<string> {
  const refuse = (): never => {
    throw new Problem(413, "body_too_large", `The body is over ${maxBytes / 2 ** 20} MiB. Send it in smaller parts.`);
  };
  const length = c.req.raw.headers.get("content-length");
  if (length === null) await bodyLimit({ maxSize: maxBytes, onError: refuse })(c, async () => {});
  else if (Number(length) > maxBytes) refuse();
  return c.req.raw.text();
}

/** Reads the body as JSON. An empty body is `undefined`. */
export async function readJson(c: Context): Promise<unknown> {
  const text = await readText(c, MAX_BODY_BYTES);
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Problem(400, "invalid_json", `The body is not valid JSON. ${(error as SyntaxError).message}`);
  }
}
