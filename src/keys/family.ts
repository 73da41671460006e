import type { Config } from "../config/cache.ts";
import { durationMs } from "../platform/input/duration.ts";
import { keyObject, keyPool } from "../platform/objects/stubs.ts";
import { nameOf } from "../pools/ids.ts";
import type { Family } from "../pools/wire.ts";

/** What a key's home needs of the configuration. */
export interface KeySettings {
  journals: number;
  flushMs: number;
  retentionMs: number;
}

export const KEY_FAMILY: Family<KeySettings> = {
  settingsOf: ({ document: { storage } }: Config) => ({
    journals: storage.journals,
    flushMs: durationMs(storage.flushInterval),
    retentionMs: durationMs(storage.totalsRetention),
  }),
  pool: keyPool,
  own: (env, { id, stripe }) => keyObject(env, nameOf(id), stripe),
};
