import { type Config, currentConfig } from "../config/cache.ts";
import { stripingOf } from "../config/stripes.ts";
import { MEMBER_DIGITS, objectIndexOf } from "../core/hourly-set.ts";
import { deliveryOf } from "../journal/delivery.ts";
import type { ObjectHit } from "../keys/object/counting.ts";
import { storedKey } from "../keys/stored-key.ts";
import { MAX_AHEAD_SECONDS, MAX_LIVE_IDS, RING_SECONDS } from "../platform/bounds/hits.ts";
import { digest } from "../platform/crypto/digest.ts";
import { invalid, unavailable } from "../platform/input/problem.ts";
import { keyObject, retrying } from "../platform/objects/stubs.ts";
import type { Env } from "../platform/runtime/env.ts";
import { sum } from "../platform/sum.ts";
import { secondOf } from "../platform/time.ts";
import type { CountRequest, Hit, HitCount, Recorded } from "./schemas.ts";

function checkTime({ at }: Hit, field: string, nowSecond: number): void {
  if (at === undefined) return;
  if (at <= nowSecond - RING_SECONDS) {
    throw invalid(field, `is ${nowSecond - at} s old, and must be under ${RING_SECONDS}`, "hit_too_old");
  }
  if (at > nowSecond + MAX_AHEAD_SECONDS) {
    throw invalid(field, `is ${at - nowSecond} s ahead: send Unix seconds, or leave it out`, "hit_in_future");
  }
}

async function toObjectHit({ count = 1, at, id }: Hit): Promise<ObjectHit> {
  return { count, at, member: id === undefined ? undefined : await digest(id, MEMBER_DIGITS / 2) };
}

/** Leaves out the hits whose ids were recorded while the key had another number of stripes. */
async function unknownUnder(env: Env, key: string, hits: ObjectHit[], stripes: number): Promise<ObjectHit[]> {
  const members = hits.flatMap(({ member }) => member ?? []);
  const asked = [...Map.groupBy(members, (member) => objectIndexOf(member, stripes))].map(([stripe, some]) =>
    retrying(async () => keyObject(env, key, stripe).knownHitIds(some)),
  );
  const known = new Set((await Promise.all(asked)).flat());
  return hits.filter(({ member }) => !member || !known.has(member));
}

async function sendToStripe(env: Env, config: Config, key: string, stripe: number, hits: ObjectHit[]): Promise<number> {
  const send = async () => keyObject(env, key, stripe).addHits(key, hits, deliveryOf(config.document));
  const outcome = await (hits.every(({ member }) => member) ? retrying(send) : send());
  if (outcome === "too_many_ids") {
    throw unavailable(outcome, `This key holds ${MAX_LIVE_IDS} live ids. Retry later, or give it more stripes.`);
  }
  if (outcome === "counter_full") throw invalid("count", "would take this key past 2⁵³ hits in a day", outcome);
  return outcome;
}

async function recordForKey(env: Env, config: Config, key: string, stored: string, batch: Hit[]): Promise<number> {
  let hits = await Promise.all(batch.map(toObjectHit));
  const { stripes, idStripes, otherStripes } = stripingOf(
    config.document.counters,
    config.formerStripes,
    key,
    Date.now(),
  );
  for (const other of otherStripes) hits = await unknownUnder(env, stored, hits, other);
  // Hits with no id may go anywhere, so they travel with one that has.
  const anchor = hits.find(({ member }) => member)?.member;
  const anyStripe = anchor ? objectIndexOf(anchor, idStripes) : Math.floor(Math.random() * stripes);
  const byStripe = Map.groupBy(hits, ({ member }) => (member ? objectIndexOf(member, idStripes) : anyStripe));
  return sum(await Promise.all([...byStripe].map(([stripe, some]) => sendToStripe(env, config, stored, stripe, some))));
}

/** Records hits durably, with one object call for each key. Nothing is sent unless all are valid. */
export async function recordHits(env: Env, request: Hit | Hit[]): Promise<Recorded> {
  const hits = [request].flat();
  const nowSecond = secondOf(Date.now());
  for (const [index, hit] of hits.entries()) checkTime(hit, Array.isArray(request) ? `${index}.at` : "at", nowSecond);

  const config = await currentConfig(env);
  const keys = await Promise.all(
    [...Map.groupBy(hits, ({ key, secret }) => (secret ? "s" : "p") + key).values()].map(async (batch) => {
      const [{ key, secret }] = batch as [Hit];
      return { key, batch, stored: await storedKey(env, key, secret) };
    }),
  );
  const counts = await Promise.all(keys.map(({ key, stored, batch }) => recordForKey(env, config, key, stored, batch)));
  return { recorded: sum(counts) };
}

export async function countHitsInWindow(
  env: Env,
  { key, window = RING_SECONDS, series, secret }: CountRequest,
): Promise<HitCount> {
  const [{ document, formerStripes }, stored] = [await currentConfig(env), await storedKey(env, key, secret)];
  const { idStripes, otherStripes } = stripingOf(document.counters, formerStripes, key, Date.now());
  const length = Math.max(idStripes, ...otherStripes);
  const stripes = await Promise.all(
    Array.from({ length }, (_, stripe) => retrying(async () => keyObject(env, stored, stripe).series())),
  );
  // Stripes answer at slightly different times, so their seconds are lined up with the latest.
  const nowSecond = Math.max(...stripes.map((stripe) => stripe.nowSecond));
  const seconds = Array.from({ length: window }, (_, index) =>
    sum(stripes.map((stripe) => stripe.series[RING_SECONDS - window + index + nowSecond - stripe.nowSecond] ?? 0)),
  );
  return { key, window, hits: sum(seconds), ...(series && { series: seconds }) };
}
