// An origin writes addresses in its own terms. These put them in the visitor's.

/** What is put before every path that goes to the origin. */
export const prefixOf = (origin: URL): string => origin.pathname.replace(/\/$/, "");

/** The public spelling of `location`. One that names neither the origin nor its path prefix is returned as it is. */
export function publicLocation(location: string, origin: URL, visited: URL): string {
  const isAbsolute = /^([a-z][a-z\d+.-]*:|[/\\]{2})/i.test(location);
  // A location such as `next/` is resolved against the public path, which is right already.
  const target = isAbsolute || location.startsWith("/") ? URL.parse(location, origin.href) : null;
  if (!target || !/^https?:$/.test(target.protocol)) return location;
  if (target.host !== origin.host && target.host !== visited.host) return location;

  const prefix = prefixOf(origin);
  const hasPrefix = prefix !== "" && `${target.pathname}/`.startsWith(`${prefix}/`);
  const namesOrigin = isAbsolute && target.host !== visited.host;
  if (!hasPrefix && !namesOrigin) return location;
  const rest =
    (hasPrefix ? target.pathname.slice(prefix.length) || "/" : target.pathname) + target.search + target.hash;
  // A browser would read a path that starts with two slashes as another host.
  if (!isAbsolute && !rest.startsWith("//")) return rest;
  // An origin that names the public host may be sending the visitor to HTTPS, so its scheme is kept.
  return (isAbsolute && !namesOrigin && target.protocol === "https:" ? target.origin : visited.origin) + rest;
}

/** Rewrites the fields of a reply that say where to go. */
export function rewriteLocations(headers: Headers, origin: URL, visited: URL): void {
  for (const name of ["location", "content-location"]) {
    const location = headers.get(name);
    if (location) headers.set(name, publicLocation(location, origin, visited));
  }
  const [, delay, location] = /^([\d.]+\s*[;,]\s*url\s*=\s*)(.+)$/i.exec(headers.get("refresh") ?? "") ?? [];
  if (location) headers.set("refresh", delay + publicLocation(location, origin, visited));
}
