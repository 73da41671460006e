import type { Site } from "./sites.ts";

/** Sends the request on as it is: the body streams, a WebSocket upgrades, and a redirect is not followed. */
export function forward(request: Request, url: URL, { origin }: Site): Promise<Response> {
  // The path is appended as text. Resolving it against the origin would let `//host/` pick another server.
  const target = origin ? `${origin.href.replace(/\/$/, "")}${url.pathname}${url.search}` : url.href;
  const onward = new Request(target, request);
  onward.headers.set("x-forwarded-host", url.host);
  onward.headers.set("x-forwarded-proto", url.protocol.slice(0, -1));
  const address = request.headers.get("cf-connecting-ip");
  if (address) onward.headers.set("x-forwarded-for", address);
  else onward.headers.delete("x-forwarded-for");
  if (origin) onward.headers.delete("host");
  return fetch(onward, { redirect: "manual" });
}
