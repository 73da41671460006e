// Names and reaches every Durable Object. Stored state is found by these names, so they can never change.
import { MAX_TEXT_BYTES } from "../bounds/requests.ts";
import type { Env } from "../runtime/env.ts";

/** A key's own object. Stripe 0 is the key itself, so striping a counter keeps the hits that it already has. */
export const keyObject = (env: Env, key: string, stripe = 0) => env.KEYS.getByName(`${stripe}:${key}`);

export const keyPool = (
  env: Env,
  { count, index }: { count: number; index: number },
  locationHint?: DurableObjectLocationHint,
) => env.KEYS.getByName(`pool:${count}:${index}`, locationHint && { locationHint });

/** A video's own object. */
export const videoObject = (env: Env, video: string) => env.VIDEOS.getByName(video);

/** Any text can be a video's id, so the other objects of its class have names that are longer than an id can be. */
const reserved = (name: string): string => name.padEnd(MAX_TEXT_BYTES + 1, ".");

export const videoPool = (
  env: Env,
  { count, index }: { count: number; index: number },
  locationHint?: DurableObjectLocationHint,
) => env.VIDEOS.getByName(reserved(`pool:${count}:${index}`), locationHint && { locationHint });

export const countRelay = (env: Env, index: number) => env.VIDEOS.getByName(reserved(`relay:${index}`));

export const countReader = (env: Env) => env.VIDEOS.getByName(reserved("reader"));

/** A shard serves one clock hour, so cleaning it up is deleting it. */
export const shardObject = (env: Env, video: string, hour: number, index: number) =>
  env.SHARDS.getByName(`${hour}:${index}:${video}`);

export const journalObject = (env: Env, index: number) => env.JOURNALS.getByName(String(index));

/** Each format of the configuration has its own copies. Format 1 had a single one, named "config". */
export const configCopyObject = (env: Env, name: string) => env.CONFIG_COPY.getByName(name);

const flagged = (error: unknown, flag: string): boolean => error instanceof Error && Reflect.get(error, flag) === true;

export const isOverloaded = (error: unknown): boolean => flagged(error, "overloaded");

/** Whether a call failed because its object still runs a release that had no such method. */
export const lacksMethod = (error: unknown, method: string): boolean =>
  new RegExp(`does not implement (the method )?"${method}"`).test(String(error));

const ATTEMPTS = 3;

/**
 * Repeats a call that failed in passing. The failed try may have run, so the call must be safe to
 * repeat, and it must take a new stub each time.
 */
export async function retrying<Result>(call: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === ATTEMPTS || !flagged(error, "retryable") || isOverloaded(error)) throw error;
      await scheduler.wait(Math.random() * 20 * attempt);
    }
  }
}
