import { LRUCache } from "lru-cache";
import { EDGE_CACHE_ENTRIES, REFUSAL_CACHE_BYTES, REFUSAL_TRUST_MS } from "../platform/bounds.ts";
import type { Charged } from "./charging.ts";
import type { Decision } from "./decision.ts";
import type { Limit } from "./limit.ts";
import { isLog, peek, type Slots } from "./slots.ts";

interface Entry {
  /** Replies to calls that began before this ticket are out of date. */
  ticket: number;
  /** Refusals answered here that the object has not been told of. */
  refusals: number;
  snapshot?: {
    slots: Slots;
    /** The slots that were asked about. Those that `slots` lacks were whole. */
    asked: Set<string>;
    /** The configuration that it was taken under. */
    revision: number;
    objectMs: number;
    localMs: number;
  };
}

function estimateBytes({ snapshot }: Entry): number {
  let bytes = 600;
  for (const slot of snapshot?.slots.values() ?? []) bytes += 300 + (isLog(slot) ? 16 * slot.rate.limit : 0);
  return bytes;
}

/**
 * Holds the limit states of keys that have run out, and runs the object's own rule on them. It only ever
 * refuses: calls elsewhere can only have used more, so the object would refuse too.
 */
export class RefusalCache {
  readonly #entries = new LRUCache<string, Entry>({
    max: EDGE_CACHE_ENTRIES,
    maxSize: REFUSAL_CACHE_BYTES,
    sizeCalculation: estimateBytes,
  });
  #tickets = 0;

  refusal(key: string, limits: Limit[], cost: number, revision: number, nowMs: number): Decision | undefined {
    const entry = this.#entries.get(key);
    if (!entry?.snapshot || entry.snapshot.revision !== revision) return undefined;
    const { slots, objectMs, localMs } = entry.snapshot;
    const ageMs = nowMs - localMs;
    if (ageMs < 0 || ageMs >= REFUSAL_TRUST_MS) return undefined;
    const decision = peek(slots, limits, cost, objectMs + ageMs);
    // A limit that is absent from the snapshot may be in use, which would make the figures wrong.
    if (decision.allowed || !limits.every(({ slot }) => entry.snapshot?.asked.has(slot))) return undefined;
    entry.refusals++;
    return decision;
  }

  /** Call this before asking the object. It returns the ticket for `learn`, and the refusals to pass on. */
  begin(key: string): { ticket: number; refusals: number } {
    const entry = this.#entries.peek(key);
    const refusals = entry?.refusals ?? 0;
    if (entry) entry.refusals = 0;
    return { ticket: ++this.#tickets, refusals };
  }

  learn(key: string, ticket: number, limits: Limit[], { slots, atMs }: Charged, revision: number, nowMs: number): void {
    const entry = this.#entries.peek(key);
    if (entry ? ticket < entry.ticket : !slots) return;
    const asked = new Set(limits.map(({ slot }) => slot));
    const snapshot = slots && { slots, asked, revision, objectMs: atMs, localMs: nowMs };
    this.#entries.set(key, { ticket, refusals: entry?.refusals ?? 0, snapshot });
  }

  /** Call this after anything that gives a key budget back. */
  forget(key: string): void {
    this.#entries.set(key, { ticket: ++this.#tickets, refusals: this.#entries.peek(key)?.refusals ?? 0 });
  }
}
