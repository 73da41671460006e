import { waitUntil } from "cloudflare:workers";
import {
  CONFIG_FIRST_READ_TIMEOUT_MS,
  CONFIG_MAX_AGE_MS,
  CONFIG_READ_TIMEOUT_MS,
  CONFIG_REFRESH_MS,
} from "../platform/bounds/config.ts";
import { unavailable } from "../platform/input/problem.ts";
import { configCopyObject, retrying } from "../platform/objects/stubs.ts";
import { within } from "../platform/runtime/deadline.ts";
import type { Env } from "../platform/runtime/env.ts";
import { perIsolate } from "../platform/runtime/isolate.ts";
import { logFault } from "../platform/runtime/log.ts";
import type { ConfigDocument } from "./schema.ts";
import { type ConfigRow, readConfigRow } from "./store.ts";
import { parseStored } from "./stored.ts";
import type { FormerStripes } from "./stripes.ts";

export interface Config {
  /** 0 until a document has been saved. */
  revision: number;
  document: ConfigDocument;
  formerStripes: FormerStripes[];
}

export function parseConfigRow(row: ConfigRow | null): Config {
  return {
    revision: row?.revision ?? 0,
    document: parseStored(row?.document ?? "{}"),
    formerStripes: JSON.parse(row?.formerStripes ?? "[]"),
  };
}

const cacheOf = perIsolate(() => ({ config: undefined as Config | undefined, checkedMs: 0, refreshMs: 0 }));

/** Puts a stored row in force in this isolate, unless a later one already is. */
export function adoptConfig(env: Env, row: ConfigRow | null): Config {
  const cache = cacheOf(env);
  if (!cache.config || (row && row.revision > cache.config.revision)) cache.config = parseConfigRow(row);
  return cache.config;
}

async function readRow(env: Env, known: Config | undefined): Promise<ConfigRow | null> {
  try {
    return await within(CONFIG_READ_TIMEOUT_MS, readConfigRow(env.DB, known?.revision));
  } catch (error) {
    logFault("config_read_failed", error);
  }
  try {
    return await within(
      known ? CONFIG_READ_TIMEOUT_MS : CONFIG_FIRST_READ_TIMEOUT_MS,
      retrying(async () => configCopyObject(env).read(known?.revision ?? 0)),
    );
  } catch (error) {
    logFault("config_copy_read_failed", error);
    if (known) return null;
    throw unavailable("config_unavailable", "Neither D1 nor the copy of the configuration answered. Retry shortly.");
  }
}

async function refresh(env: Env, nowMs: number): Promise<Config> {
  const cache = cacheOf(env);
  cache.refreshMs = nowMs + CONFIG_REFRESH_MS;
  const config = adoptConfig(env, await readRow(env, cache.config));
  cache.checkedMs = nowMs;
  return config;
}

/** The configuration in force. Requests never share a read, since one that ended would strand the others. */
export async function currentConfig(env: Env): Promise<Config> {
  const { config, checkedMs, refreshMs } = cacheOf(env);
  const nowMs = Date.now();
  if (!config || Math.abs(nowMs - checkedMs) >= CONFIG_MAX_AGE_MS) return refresh(env, nowMs);
  if (nowMs >= refreshMs) waitUntil(refresh(env, nowMs));
  return config;
}
