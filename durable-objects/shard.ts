import { DurableObject } from "cloudflare:workers";
import { HourlySet } from "../src/core/hourly-set.ts";
import { HAND_OVER_TIMEOUT_MS } from "../src/platform/bounds/delivery.ts";
import { VIEW_TICK_MS } from "../src/platform/bounds/views.ts";
import { randomId } from "../src/platform/crypto/digest.ts";
import { ObjectStore } from "../src/platform/objects/object-store.ts";
import { retrying, videoObject } from "../src/platform/objects/stubs.ts";
import { within } from "../src/platform/runtime/deadline.ts";
import type { Env } from "../src/platform/runtime/env.ts";
import { handToJournal, retryLater } from "../src/views/object/hand-over.ts";
import type { ReportReply } from "../src/views/object/home.ts";
import { dueBy, unpackReport } from "../src/views/object/intake.ts";
import {
  hasPassedAllOn,
  hasToldAll,
  isShardSpent,
  newShardState,
  nextTally,
  SHARD_FORMAT,
  type ShardState,
  takeShardReport,
} from "../src/views/object/shard.ts";
import type { ShardPlace, Slice } from "../src/views/object/splits.ts";

/** Some of a hot video's viewers, for one clock hour. It dedupes and logs, and tells home its counts. */
export class ShardObject extends DurableObject<Env> {
  readonly #store = new ObjectStore(this.ctx, SHARD_FORMAT);
  #adopting: Promise<void> | undefined;

  async report(packed: string, place: ShardPlace): Promise<ReportReply> {
    const report = unpackReport(packed);
    this.#store.state ??= newShardState(report, place, randomId(8));
    const { state } = this.#store;
    if (!state.adopted) {
      this.#adopting ??= this.#adopt(state).finally(() => {
        this.#adopting = undefined;
      });
      await this.#adopting;
    }
    const reply = takeShardReport(state, this.#store, report, this.#store.now());
    await this.#store.save();
    return reply;
  }

  /**
   * Sends home what it has not been told yet, and says whether nothing is left for home or the journal. No report
   * comes after the shard's hour, so only this call can set a lost alarm again while log lines wait.
   */
  async flush(): Promise<boolean> {
    const { state } = this.#store;
    if (!state || hasPassedAllOn(state)) return true;
    dueBy(state, this.#store.now() + VIEW_TICK_MS);
    await this.#tellHome(state);
    await this.#store.save();
    return hasPassedAllOn(state);
  }

  override alarm(): Promise<void> {
    return this.#store.runAlarm(async (state) => {
      state.dueMs = null;
      await Promise.all([this.#tellHome(state), handToJournal(this.env, this.#store, state, [])]);
    }, isShardSpent);
  }

  async #adopt(state: ShardState): Promise<void> {
    const viewers = new HourlySet(state.viewers, this.#store);
    for (let part: number | null = 0; part !== null; ) {
      const from: number = part;
      const ask = async () => videoObject(this.env, state.video).slice(state.place, from);
      const slice: Slice = await within(HAND_OVER_TIMEOUT_MS, retrying(ask));
      for (const member of slice.members) viewers.add(state.place.hour, member);
      part = slice.nextPart;
    }
    state.adopted = true;
  }

  async #tellHome(state: ShardState): Promise<void> {
    const tally = nextTally(state);
    if (!tally) return;
    await this.#store.save();
    try {
      const home = videoObject(this.env, state.video);
      state.nextShards = await within(HAND_OVER_TIMEOUT_MS, home.tally(state.place, tally, state.settings));
      if (state.tally === tally) state.tally = null;
      if (!hasToldAll(state)) dueBy(state, this.#store.now() + VIEW_TICK_MS);
    } catch (error) {
      retryLater(state, this.#store.now(), "tally_failed", error);
    }
  }
}
