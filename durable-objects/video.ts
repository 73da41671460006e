import { DurableObject } from "cloudflare:workers";
import { Ring } from "../src/core/counters/ring.ts";
import { hourDeletionMs } from "../src/core/hourly-set.ts";
import { HAND_OVER_TIMEOUT_MS, MAX_BACKOFF_MS } from "../src/platform/bounds/delivery.ts";
import { VIEW_TICK_MS } from "../src/platform/bounds/views.ts";
import { randomId } from "../src/platform/crypto/digest.ts";
import { ObjectStore } from "../src/platform/objects/object-store.ts";
import { shardObject } from "../src/platform/objects/stubs.ts";
import { within } from "../src/platform/runtime/deadline.ts";
import type { Env } from "../src/platform/runtime/env.ts";
import { logFault } from "../src/platform/runtime/log.ts";
import { HOUR_MS, secondOf } from "../src/platform/time.ts";
import type { HoldStatus } from "../src/views/burst/hold.ts";
import { handToJournal } from "../src/views/object/hand-over.ts";
import {
  dropHour,
  HOME_FORMAT,
  type HomeState,
  isHomeSpent,
  liveHours,
  newHomeState,
  type ReportReply,
  shardsNow,
  type Tally,
  takeReport,
  takeTally,
} from "../src/views/object/home.ts";
import { type ObjectSettings, unpackReport } from "../src/views/object/intake.ts";
import { entriesDelivered, overrule, reviewArrivals } from "../src/views/object/review.ts";
import { type ShardPlace, type Slice, sliceFor } from "../src/views/object/splits.ts";

/** A video's home: its ring, burst checker and totals. Until the video splits, it also judges every report. */
export class VideoObject extends DurableObject<Env> {
  readonly #store = new ObjectStore(this.ctx, HOME_FORMAT);

  async report(packed: string): Promise<ReportReply> {
    const report = unpackReport(packed);
    this.#store.state ??= newHomeState(report, randomId(8));
    const { state } = this.#store;
    const shards = state.splits.get(report.hour)?.shards;
    const reply = shards ? { shards } : takeReport(state, this.#store, report, this.#store.now());
    await (shards ? this.#store.saved() : this.#store.save());
    return reply;
  }

  /** For a new shard. A split hour's set no longer changes here. */
  slice(place: ShardPlace, fromPart: number): Slice {
    const { state } = this.#store;
    return state ? sliceFor(state, this.#store, place, fromPart) : { members: [], nextPart: null };
  }

  /** Takes a shard's counts, once. Returns the next hour's number of shards, if that is recorded. */
  async tally(place: ShardPlace, tally: Tally, settings: ObjectSettings): Promise<number | undefined> {
    const { state } = this.#store;
    if (!state) return undefined;
    state.settings = settings;
    takeTally(state, this.#store, place, tally, this.#store.now());
    const nextShards = state.splits.get(place.hour + 1)?.shards;
    await this.#store.save();
    return nextShards;
  }

  async overrule(hold: string, status: HoldStatus): Promise<void> {
    if (!this.#store.state) return;
    overrule(this.#store.state, this.#store, hold, status, this.#store.now());
    await this.#store.save();
  }

  live(): { shards: number; series: number[] } {
    const [{ state }, nowMs] = [this.#store, this.#store.now()];
    return { shards: state ? shardsNow(state, nowMs) : 1, series: (state?.ring ?? new Ring()).series(secondOf(nowMs)) };
  }

  override alarm(): Promise<void> {
    return this.#store.runAlarm(async (state) => {
      const hours = liveHours(state);
      await this.#collect(state);
      // This is saved before the journal answers, so the run that follows a crash must not take it for nothing to do.
      state.dueMs = null;
      const nowMs = this.#store.now();
      const entries = reviewArrivals(state, this.#store, nowMs);
      if (!(await handToJournal(this.env, this.#store, state, entries))) return;
      entriesDelivered(state, this.#store, entries, Math.min(nowMs, ...hours.map((hour) => hour * HOUR_MS)));
    }, isHomeSpent);
  }

  /** Lets expired hours go once their shards have nothing left. A late alarm also asks, so as not to judge on part of the evidence. */
  async #collect(state: HomeState): Promise<void> {
    const nowMs = this.#store.now();
    const late = state.dueMs !== null && nowMs > state.dueMs + 2 * VIEW_TICK_MS;
    for (const hour of liveHours(state)) {
      const expired = nowMs >= Math.max(hourDeletionMs(hour), state.sweepNotBeforeMs);
      if (!expired && !late) continue;
      const complete = await this.#flushShards(state, hour);
      if (expired && complete) dropHour(state, this.#store, hour);
      else if (expired) state.sweepNotBeforeMs = nowMs + MAX_BACKOFF_MS;
    }
  }

  async #flushShards({ video, splits }: HomeState, hour: number): Promise<boolean> {
    const flushes = Array.from({ length: splits.get(hour)?.shards ?? 0 }, async (_, index) =>
      shardObject(this.env, video, hour, index).flush(),
    );
    try {
      return (await within(HAND_OVER_TIMEOUT_MS, Promise.all(flushes))).every(Boolean);
    } catch (error) {
      logFault("shard_flush_failed", error);
      return false;
    }
  }
}
