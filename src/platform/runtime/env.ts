import type { ConfigCopyObject } from "../../../durable-objects/config-copy.ts";
import type { JournalObject } from "../../../durable-objects/journal.ts";
import type { KeyObject } from "../../../durable-objects/key.ts";
import type { ShardObject } from "../../../durable-objects/shard.ts";
import type { VideoObject } from "../../../durable-objects/video.ts";

export interface Secrets {
  API_KEY?: string;
  ADMIN_KEY?: string;
  READ_KEY?: string;
  TOKEN_SECRET?: string;
  HASH_SECRET?: string;
}

/** The bindings that `wrangler.toml` declares, and the secrets. */
export interface Env extends Secrets {
  DB: D1Database;
  VIEW_LOG: R2Bucket;
  KEYS: DurableObjectNamespace<KeyObject>;
  VIDEOS: DurableObjectNamespace<VideoObject>;
  SHARDS: DurableObjectNamespace<ShardObject>;
  JOURNALS: DurableObjectNamespace<JournalObject>;
  CONFIG_COPY: DurableObjectNamespace<ConfigCopyObject>;
  RECOUNTS: Workflow;
}
