import { DurableObject } from "cloudflare:workers";
import { currentConfig } from "../src/config/cache.ts";
import type { Env } from "../src/platform/runtime/env.ts";
import { idOf } from "../src/pools/ids.ts";
import { Home } from "../src/pools/object/home.ts";
import { type Outcome, UNPOOLED } from "../src/pools/wire.ts";
import { listArrivals, type ReportReply, type ShardPlace } from "../src/views/arrivals.ts";
import type { HoldStatus } from "../src/views/burst/hold.ts";
import type { VideoSettings } from "../src/views/family.ts";
import { VIDEO_KIND } from "../src/views/object/kind.ts";
import type { InputOf, OperationName, ReplyOf } from "../src/views/object/operations.ts";
import type { Slice } from "../src/views/object/viewers.ts";
import type { ReleasedReport, ReleasedVideoObject } from "../src/views/released/calls.ts";
import type { NumberedArrivals } from "../src/views/shard/state.ts";
import { videoRouter } from "../src/views/videos.ts";

/** The methods that Workers and shards call while they still run the release before pools. Each becomes an ordinary call. */
export abstract class ReleasedVideoMethods extends DurableObject<Env> implements ReleasedVideoObject {
  protected readonly home = new Home(this.ctx, this.env, VIDEO_KIND);

  report(packed: string): Promise<ReportReply> {
    const { view, hour, bot }: ReleasedReport = JSON.parse(packed);
    return this.#runOne("report", { view, hour, bot }, view.video);
  }

  slice(place: ShardPlace, fromPart: number): Promise<Slice> {
    return this.#runOne("viewers", { place, fromPart });
  }

  async tally(
    place: ShardPlace,
    { number, arrivals }: NumberedArrivals,
    _: VideoSettings,
  ): Promise<number | undefined> {
    return (await this.#runOne("shardCounts", { place, number, arrivals: listArrivals(arrivals) })).nextShards;
  }

  async overrule(hold: string, status: HoldStatus): Promise<void> {
    await this.#runOne("overrule", { hold, status });
  }

  async live(): Promise<{ shards: number; series: number[] }> {
    const { shards, series } = await this.#runOne("detail", null);
    return { shards, series };
  }

  async #runOne<Name extends OperationName>(name: Name, input: InputOf<Name>, video = ""): Promise<ReplyOf<Name>> {
    const context = videoRouter.contextText(await currentConfig(this.env));
    const id = this.home.store.meta.own?.id ?? idOf(video);
    const reply = await this.home.run(context, { id, move: UNPOOLED }, JSON.stringify([[id, [name, input]]]));
    const [outcome]: [Outcome<ReplyOf<Name>>] = JSON.parse(reply);
    if ("reply" in outcome) return outcome.reply;
    throw new Error("This video has moved to a pool, where only the current release can reach it");
  }
}
