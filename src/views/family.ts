import type { Config } from "../config/cache.ts";
import type { BurstSettings } from "../config/settings/bursts.ts";
import { MAX_SHARDS } from "../platform/bounds/views.ts";
import { videoObject, videoPool } from "../platform/objects/stubs.ts";
import { memo } from "../platform/runtime/memo.ts";
import { nameOf } from "../pools/ids.ts";
import type { Family } from "../pools/wire.ts";

/** What a video's home and shards need of the configuration. */
export interface VideoSettings {
  splitAt: number;
  shards: number;
  journals: number;
  journalBacklog: number;
  videoBacklog: number;
  burst: BurstSettings;
}

export const VIDEO_FAMILY: Family<VideoSettings> = {
  settingsOf: memo(({ document: { views, storage } }: Config) => ({
    splitAt: views.splitAt,
    shards: Math.min(views.shards, MAX_SHARDS),
    journals: storage.journals,
    journalBacklog: storage.journalBacklog,
    videoBacklog: storage.videoBacklog,
    burst: views.burst,
  })),
  pool: videoPool,
  own: (env, { id }) => videoObject(env, nameOf(id)),
};
