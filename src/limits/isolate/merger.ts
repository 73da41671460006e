import { waitUntil } from "cloudflare:workers";
import type { PackedReply } from "../../keys/wire.ts";
import { EDGE_CACHE_ENTRIES, MERGE_JOIN_MS, MERGED_CALLS } from "../../platform/bounds/limits.ts";
import { keyObject } from "../../platform/objects/stubs.ts";
import type { Env } from "../../platform/runtime/env.ts";

interface Batch {
  openedMs: number;
  waiting: { call: string; resolve(reply: PackedReply): void; reject(error: unknown): void }[];
}

/**
 * Sends calls on one key that overlap in this isolate as one RPC. Nothing here can strand a request: each has its
 * own promise and its own timeout, a batch is sent under `waitUntil` so that it outlives the client that opened it,
 * and no call ever waits for an earlier one's reply.
 */
export class Merger {
  /** The keys that have a call in flight, each with the batch that is still open, if any. */
  readonly #busy = new Map<string, { open?: Batch }>();

  send(env: Env, key: string, call: string, nowMs: number): Promise<PackedReply> {
    const lane = this.#busy.get(key);
    if (!lane) {
      // A request that was cancelled never reports its end, and leaves its key behind.
      if (this.#busy.size === EDGE_CACHE_ENTRIES) this.#busy.clear();
      this.#busy.set(key, {});
      return keyObject(env, key).limit(key, call);
    }
    return new Promise((resolve, reject) => {
      if (!lane.open || lane.open.waiting.length === MERGED_CALLS || nowMs - lane.open.openedMs > MERGE_JOIN_MS) {
        lane.open = { openedMs: nowMs, waiting: [] };
        waitUntil(this.#sendBatch(env, key, lane, lane.open));
      }
      lane.open.waiting.push({ call, resolve, reject });
    });
  }

  /** Call this when a call has ended, however it did. The key's next call then goes alone, at once. */
  ended(key: string): void {
    if (!this.#busy.get(key)?.open) this.#busy.delete(key);
  }

  async #sendBatch(env: Env, key: string, lane: { open?: Batch }, batch: Batch): Promise<void> {
    // This lets in the requests that are already queued, and no others.
    await scheduler.wait(0);
    if (lane.open === batch) lane.open = undefined;
    try {
      const replies: PackedReply[] = await keyObject(env, key).limitEach(
        key,
        batch.waiting.map(({ call }) => call),
      );
      for (const [index, reply] of replies.entries()) batch.waiting[index]?.resolve(reply);
    } catch (error) {
      for (const { reject } of batch.waiting) reject(error);
    }
  }
}
