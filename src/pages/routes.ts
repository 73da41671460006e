import type { HeaderFields } from "../http/reply.ts";
import { type Route, route } from "../http/route.ts";
import * as files from "./files.generated.ts";

interface Page {
  path: string;
  summary: string;
  file: { hash: string; text: string };
  type: string;
  headers: HeaderFields;
}

/** Any site may load the player, also with `integrity` or from a cross-origin isolated page. */
const EMBEDDED = {
  "cache-control": "public, max-age=3600, stale-while-revalidate=86400",
  "access-control-allow-origin": "*",
  "cross-origin-resource-policy": "cross-origin",
};

function pageRoute({ path, summary, file, type, headers }: Page): Route {
  const etag = `"${file.hash}"`;
  const fields = { ...headers, etag, "content-type": `${type}; charset=utf-8`, "x-content-type-options": "nosniff" };
  return route({ method: "GET", path, access: "public", summary, produces: [type] }, async (_, c) =>
    // The tag may be one of a list, and Cloudflare marks it weak when it compresses the reply.
    c.req.header("if-none-match")?.includes(etag)
      ? new Response(null, { status: 304, headers: fields })
      : new Response(file.text, { headers: fields }),
  );
}

export const pageRoutes: Route[] = [
  {
    path: "/player.js",
    summary: "Load the script that counts a page's videos",
    file: files.player,
    type: "text/javascript",
    headers: EMBEDDED,
  },
].map(pageRoute);
