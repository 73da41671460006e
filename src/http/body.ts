import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Problem } from "../platform/input/problem.ts";

function refuse(maxBytes: number): never {
  throw new Problem(413, "body_too_large", `The body is over ${maxBytes / 2 ** 20} MiB. Send it in smaller parts.`);
}

async function limitBody(c: Context, maxBytes: number): Promise<void> {
  await bodyLimit({ maxSize: maxBytes, onError: () => refuse(maxBytes) })(c, async () => {});
}

async function readChunked(c: Context, maxBytes: number): Promise<string> {
  await limitBody(c, maxBytes);
  return c.req.raw.text();
}

/** Reads the body as UTF-8 text, whatever its Content-Type says, without a byte-order mark. */
export function readText(c: Context, maxBytes: number): Promise<string> {
  const length = c.req.raw.headers.get("content-length");
  if (length === null) return readChunked(c, maxBytes);
  return Number(length) > maxBytes ? refuse(maxBytes) : c.req.raw.text();
}

/** Like `readText`, for a file that someone saved: bytes that are not UTF-8 are refused, not replaced. */
export async function readStrictText(c: Context, maxBytes: number): Promise<string> {
  await limitBody(c, maxBytes);
  const bytes = await c.req.raw.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw new Problem(400, "invalid_encoding", "The body is not UTF-8. Save it as UTF-8. Nothing was stored.");
  }
}

/** An empty body is `undefined`. */
export function parseJson(text: string): unknown {
  try {
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Problem(400, "invalid_json", `The body is not valid JSON. ${(error as SyntaxError).message}`);
  }
}
