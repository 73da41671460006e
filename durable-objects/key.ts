import { DurableObject } from "cloudflare:workers";
import type { Decision } from "../src/core/decision.ts";
import { type Delivery, journalOf } from "../src/journal/delivery.ts";
import {
  charge,
  type LimitCall,
  look,
  recharge,
  reset,
  type Settled,
  settle,
  type WrongPlan,
} from "../src/keys/object/charging.ts";
import { countHits, type HitsOutcome, knowsId, type ObjectHit } from "../src/keys/object/counting.ts";
import { isKeySpent, KEY_FORMAT, type KeyState, newKeyState, sweepKey } from "../src/keys/object/key-state.ts";
import type { Bill } from "../src/keys/object/receipts.ts";
import { tallyDelivered, tallyEntries, tallyFailed } from "../src/keys/object/totals.ts";
import { type PackedReply, packReply, unpackCall } from "../src/keys/wire.ts";
import { HAND_OVER_TIMEOUT_MS } from "../src/platform/bounds/delivery.ts";
import { randomId } from "../src/platform/crypto/digest.ts";
import { ObjectStore } from "../src/platform/objects/object-store.ts";
import { journalObject } from "../src/platform/objects/stubs.ts";
import { within } from "../src/platform/runtime/deadline.ts";
import type { Env } from "../src/platform/runtime/env.ts";
import { logFault } from "../src/platform/runtime/log.ts";
import { after, type Soon } from "../src/platform/runtime/soon.ts";
import { secondOf } from "../src/platform/time.ts";

/** One key, or one stripe of it: its ring, limit states, call ids and totals. */
export class KeyObject extends DurableObject<Env> {
  readonly #store = new ObjectStore(this.ctx, KEY_FORMAT);

  addHits(key: string, hits: ObjectHit[], delivery: Delivery): Soon<HitsOutcome> {
    return this.#change(key, (state, nowMs) => countHits(state, this.#store, hits, delivery, nowMs));
  }

  knownHitIds(members: string[]): Promise<string[]> {
    return this.#read((state, nowMs) => members.filter((member) => knowsId(state, this.#store, member, nowMs)));
  }

  series(): Promise<{ nowSecond: number; series: number[] }> {
    return this.#read(({ ring }, nowMs) => ({ nowSecond: secondOf(nowMs), series: ring.series(secondOf(nowMs)) }));
  }

  limit(key: string, call: string): Soon<PackedReply> {
    return this.#change(key, (state, nowMs) => packReply(charge(state, this.#store, unpackCall(call), nowMs)));
  }

  /** Decides each call in turn, as `limit` would, with one write for all. */
  limitEach(key: string, calls: string[]): Soon<PackedReply[]> {
    return this.#change(key, (state, nowMs) =>
      calls.map((call) => packReply(charge(state, this.#store, unpackCall(call), nowMs))),
    );
  }

  peek(call: LimitCall): Promise<Decision | WrongPlan> {
    return this.#read((state, nowMs) => look(state, call, nowMs));
  }

  async settle(id: string, cost: number): Promise<Settled | null> {
    const key = this.#store.state?.key;
    return key ? this.#change(key, (state, nowMs) => settle(state, this.#store, id, cost, nowMs)) : null;
  }

  /** Not safe to repeat. */
  async refund(bill: Bill): Promise<void> {
    const key = this.#store.state?.key;
    if (key) await this.#change(key, (state, nowMs) => recharge(state, bill, 0, nowMs));
  }

  async reset(slots?: string[]): Promise<void> {
    const key = this.#store.state?.key;
    if (key) await this.#change(key, (state) => reset(state, slots));
  }

  plan(): Promise<string | null> {
    return this.#read(({ plan }) => plan);
  }

  assign(key: string, plan: string | null): Soon<void> {
    return this.#change(key, (state) => {
      state.plan = plan;
    });
  }

  override alarm(): Promise<void> {
    return this.#store.runAlarm(async (state) => {
      if (state.tally.dueMs !== null && state.tally.dueMs <= this.#store.now()) await this.#deliver(state);
      sweepKey(state, this.#store, this.#store.now());
    }, isKeySpent);
  }

  async #deliver({ key, life, tally }: KeyState): Promise<void> {
    const entries = tallyEntries(tally, key, life);
    await this.#store.saved();
    try {
      await within(HAND_OVER_TIMEOUT_MS, journalObject(this.env, journalOf(life, tally.journals)).accept(entries));
      tallyDelivered(tally, entries, this.#store.now());
    } catch (error) {
      tallyFailed(tally, this.#store.now());
      logFault("totals_delivery_failed", error, { failures: tally.failures });
    }
  }

  /** The runtime replies sooner to a value than to a promise. */
  #change<Result>(key: string, change: (state: KeyState, nowMs: number) => Result): Soon<Result> {
    this.#store.state ??= newKeyState(key, randomId(8));
    const result = change(this.#store.state, this.#store.now());
    return after(this.#store.save(), () => result);
  }

  async #read<Result>(read: (state: KeyState, nowMs: number) => Result): Promise<Result> {
    const result = read(this.#store.state ?? newKeyState("", ""), this.#store.now());
    await this.#store.saved();
    return result;
  }
}
