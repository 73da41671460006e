import * as z from "zod";
import { jsonReply } from "../http/reply.ts";
import { type AppContext, route } from "../http/route.ts";
import { type Config, parseConfigRow } from "./cache.ts";
import { editConfig, etagOf } from "./edit.ts";
import { checkShape, isObject, mergePatch } from "./merge-patch.ts";
import { type ConfigDocument, configDocument } from "./schema.ts";
import { readConfigRow } from "./store.ts";

const common = { path: "/admin/config", access: "admin", reply: configDocument } as const;
const failures = { 412: "If-Match does not name the current revision" };
/** The document is checked once it is whole, which for a patch is after the merge. */
const anyObject = z.custom<object>(isObject, {
  error: "must be a JSON object",
});

const configReply = (config: Config): Response => jsonReply(config.document, 200, { etag: etagOf(config) });

async function save(c: AppContext, body: object, change: (stored: ConfigDocument) => unknown): Promise<Response> {
  checkShape(body);
  return configReply(
    await editConfig(c.env, change, { ifMatch: c.req.header("if-match"), ownHost: new URL(c.req.url).hostname }),
  );
}

export const configRoutes = [
  route({ ...common, method: "GET", summary: "Read the configuration" }, async (_, c) =>
    configReply(parseConfigRow(await readConfigRow(c.env.DB))),
  ),
  route(
    {
      ...common,
      method: "PUT",
      summary: "Replace the configuration",
      body: anyObject,
      documentedBody: configDocument,
      failures,
    },
    ({ body }, c) => save(c, body, () => body),
  ),
  route(
    {
      ...common,
      method: "PATCH",
      summary: "Change the configuration with a JSON merge patch",
      body: anyObject,
      failures,
    },
    ({ body }, c) => save(c, body, (stored) => mergePatch(stored, body)),
  ),
];
