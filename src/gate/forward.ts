import { SHADOW_HEADER } from "./headers.ts";
import { prefixOf } from "./location.ts";
import type { Site } from "./sites.ts";

/** `fetch` fails alike whether the origin was away or an upload broke off. A pipe of our own tells them apart. */
function watchUpload(request: Request, onBreak: () => void): RequestInit {
  if (!request.body || request.method === "GET" || request.method === "HEAD") return {};
  const length = request.headers.get("content-length");
  const { readable, writable } = length ? new FixedLengthStream(Number(length)) : new IdentityTransformStream();
  request.body.pipeTo(writable).catch(onBreak);
  return { body: readable };
}

/** Sends the request on as it is: the body streams, a WebSocket upgrades, and a redirect is not followed. */
export function forward(
  request: Request,
  url: URL,
  { origin }: Site,
  { shadowed, onBrokenUpload }: { shadowed: string; onBrokenUpload(): void },
): Promise<Response> {
  // The path is appended as text. Resolving it against the origin would let `//host/` pick another server.
  const target = origin ? origin.origin + prefixOf(origin) + url.pathname + url.search : url.href;
  const onward = new Request(target, request);
  onward.headers.set("x-forwarded-host", url.host);
  onward.headers.set("x-forwarded-proto", url.protocol.slice(0, -1));
  const address = request.headers.get("cf-connecting-ip");
  if (address) onward.headers.set("x-forwarded-for", address);
  else onward.headers.delete("x-forwarded-for");
  // Servers of the CGI kind read an underscore as a hyphen.
  for (const name of [SHADOW_HEADER, "tallygate_shadow"]) onward.headers.delete(name);
  if (shadowed) onward.headers.set(SHADOW_HEADER, shadowed);
  if (origin) onward.headers.delete("host");
  return fetch(onward, { redirect: "manual", ...watchUpload(onward, onBrokenUpload) });
}
