import { CONFIG_REFRESH_MS } from "../../platform/bounds/config.ts";
import { COUNT_CACHE_MS } from "../../platform/bounds/views.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { perIsolate } from "../../platform/runtime/isolate.ts";
import { breakdownOf } from "../counts.ts";
import { readStoredCounts } from "../d1/totals-store.ts";

import type { PublicCount, RegisteredVideo } from "../schemas.ts";
import { ReadCache } from "./read-cache.ts";

const cachesOf = perIsolate(() => ({
  counts: new ReadCache<PublicCount>(COUNT_CACHE_MS),
  videos: new ReadCache<RegisteredVideo | null>(CONFIG_REFRESH_MS),
}));

export const publicCountsOf = (env: Env, videos: string[]): Promise<PublicCount[]> =>
  cachesOf(env).counts.get(videos, Date.now(), async (lapsed) =>
    (await readStoredCounts(env.DB, lapsed)).map((stored, index) => ({
      video: lapsed[index] as string,
      views: breakdownOf(stored).views,
    })),
  );

export async function registrationOf(env: Env, video: string): Promise<RegisteredVideo | null> {
  const [found] = await cachesOf(env).videos.get([video], Date.now(), async () => [
    await env.DB.prepare(
      "SELECT video, creator, duration_ms AS durationMs, carried_views AS carriedViews FROM videos WHERE video = ?",
    )
      .bind(video)
      .first<RegisteredVideo>(),
  ]);
  return found ?? null;
}

/** Makes this isolate read a video afresh, after an operator changed it. */
export function forgetVideo(env: Env, video: string): void {
  cachesOf(env).counts.forget(video);
  cachesOf(env).videos.forget(video);
}
