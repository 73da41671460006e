import { handleRequest } from "./app.ts";
import { runNightly } from "./nightly.ts";
import type { Env } from "./platform/runtime/env.ts";

export { ConfigCopyObject } from "../durable-objects/config-copy.ts";
export { JournalObject } from "../durable-objects/journal.ts";
export { KeyObject } from "../durable-objects/key.ts";
export { RecountWorkflow } from "../durable-objects/recount-workflow.ts";
export { ShardObject } from "../durable-objects/shard.ts";
export { VideoObject } from "../durable-objects/video.ts";
export { TallygateService } from "./service.ts";
export type { Env };

export default {
  fetch: handleRequest,
  scheduled: (_controller, env) => runNightly(env, Date.now()),
} satisfies ExportedHandler<Env>;
