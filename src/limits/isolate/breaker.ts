import { LRUCache } from "lru-cache";
import {
  BREAKER_FAILED_KEYS,
  BREAKER_KEY_FAILURES,
  BREAKER_OPEN_MS,
  EDGE_CACHE_ENTRIES,
} from "../../platform/bounds/limits.ts";

export type Failure = "overloaded" | "unreachable";

interface Circuit {
  failures: number;
  cause: Failure;
  openUntilMs: number;
}

/**
 * Stops calls piling up behind an object that does not answer. Each key has its own circuit. A second one,
 * for all keys, opens only when many different keys fail with no success between them.
 */
export class Breaker {
  readonly #circuits = new LRUCache<string, Circuit>({ max: EDGE_CACHE_ENTRIES });
  readonly #failedKeys = new Set<string>();
  #allOpenUntilMs = 0;

  /** Why the call must not be made, if so. After each open period one call is let through as a probe. */
  blocks(key: string, nowMs: number): Failure | undefined {
    const circuit = this.#circuits.get(key);
    const tripped = circuit !== undefined && circuit.failures >= BREAKER_KEY_FAILURES;
    if (tripped && nowMs < circuit.openUntilMs) return circuit.cause;
    if (this.#failedKeys.size >= BREAKER_FAILED_KEYS) {
      if (nowMs < this.#allOpenUntilMs) return circuit?.cause ?? "unreachable";
      // A key that is known to fail says little about the others, so it does not use up their probe.
      if (!tripped) this.#allOpenUntilMs = nowMs + BREAKER_OPEN_MS;
    }
    if (tripped) circuit.openUntilMs = nowMs + BREAKER_OPEN_MS;
    return undefined;
  }

  succeeded(key: string): void {
    this.#circuits.delete(key);
    if (this.#failedKeys.size > 0) this.#failedKeys.clear();
  }

  failed(key: string, cause: Failure, nowMs: number): void {
    const failures = (this.#circuits.get(key)?.failures ?? 0) + 1;
    this.#circuits.set(key, { failures, cause, openUntilMs: nowMs + BREAKER_OPEN_MS });
    if (cause === "overloaded" || this.#failedKeys.size >= BREAKER_FAILED_KEYS) return;
    this.#failedKeys.add(key);
    this.#allOpenUntilMs = nowMs + BREAKER_OPEN_MS;
  }
}
