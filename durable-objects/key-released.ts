import { DurableObject } from "cloudflare:workers";
import { currentConfig } from "../src/config/cache.ts";
import type { Cost } from "../src/core/cost.ts";
import type { Decision } from "../src/core/decision.ts";
import { keyRouter } from "../src/keys/keys.ts";
import type { WrongPlan } from "../src/keys/object/charging.ts";
import type { Settled } from "../src/keys/object/corrections.ts";
import type { HitsOutcome, ObjectHit, Recent } from "../src/keys/object/counting.ts";
import { KEY_KIND } from "../src/keys/object/kind.ts";
import type { InputOf, OperationName, ReplyOf } from "../src/keys/object/operations.ts";
import type { KeyCharge } from "../src/keys/object/receipts.ts";
import {
  type ReleasedKeyObject,
  type ReleasedLimitCall,
  type ReleasedLimitReply,
  toReleasedReply,
} from "../src/keys/released/calls.ts";
import { randomId } from "../src/platform/crypto/digest.ts";
import type { Env } from "../src/platform/runtime/env.ts";
import { idOf } from "../src/pools/ids.ts";
import { Home } from "../src/pools/object/home.ts";
import { type Outcome, UNPOOLED } from "../src/pools/wire.ts";

/** The methods that Workers call while they still run the release before pools. Each becomes an ordinary call. */
export abstract class ReleasedKeyMethods extends DurableObject<Env> implements ReleasedKeyObject {
  protected readonly home = new Home(this.ctx, this.env, KEY_KIND);

  addHits(key: string, hits: ObjectHit[]): Promise<HitsOutcome> {
    return this.#runOne("hits", hits, key);
  }

  knownHitIds(members: string[]): Promise<string[]> {
    return this.#runOne("knownHitIds", members);
  }

  series(): Promise<Recent> {
    return this.#runOne("recent", null);
  }

  async limit(key: string, text: string): Promise<ReleasedLimitReply> {
    const { delivery, edgeRefusals, ...call }: ReleasedLimitCall = JSON.parse(text);
    const source = { policy: "", counted: delivery !== undefined };
    const reply = await this.#runOne("limit", { ...call, ...source }, key);
    if (edgeRefusals) {
      const refusals = [{ ...source, reason: "limited" as const, calls: edgeRefusals, atMs: Date.now() }];
      await this.#runOne("refused", { id: randomId(8), refusals }, key);
    }
    return toReleasedReply(reply);
  }

  limitEach(key: string, calls: string[]): Promise<ReleasedLimitReply[]> {
    return Promise.all(calls.map((call) => this.limit(key, call)));
  }

  peek(call: ReleasedLimitCall): Promise<Decision | WrongPlan> {
    return this.#runOne("peek", { ...call, policy: "", counted: false });
  }

  settle(id: string, cost: Cost): Promise<Settled | null> {
    return this.#runOne("settle", { id, cost });
  }

  refund(charge: KeyCharge): Promise<null> {
    return this.#runOne("refund", charge);
  }

  reset(slots?: string[]): Promise<null> {
    return this.#runOne("reset", { slots });
  }

  plan(): Promise<string | null> {
    return this.#runOne("plan", null);
  }

  assign(key: string, plan: string | null): Promise<null> {
    return this.#runOne("assign", { plan }, key);
  }

  async #runOne<Name extends OperationName>(name: Name, input: InputOf<Name>, key = ""): Promise<ReplyOf<Name>> {
    const context = keyRouter.contextText(await currentConfig(this.env));
    const id = this.home.store.meta.own?.id ?? idOf(key);
    const reply = await this.home.run(context, { id, move: UNPOOLED }, JSON.stringify([[id, [name, input]]]));
    const [outcome]: [Outcome<ReplyOf<Name>>] = JSON.parse(reply);
    if ("reply" in outcome) return outcome.reply;
    throw new Error("This key has moved to a pool, where only the current release can reach it");
  }
}
