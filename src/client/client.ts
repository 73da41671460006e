import type { Decision } from "../core/decision.ts";
import type { CountRequest, Hit, HitCount, KeyTotals, Recorded, TotalsRequest } from "../hits/schemas.ts";
import type { LimitRequest, PeekRequest, ResetRequest, SettleRequest } from "../limits/schemas.ts";
import type { PlayInput, PlayTicket, PublicCount } from "../views/schemas.ts";
import { type BufferOptions, createBuffer, type HitBuffer } from "./buffer.ts";
import { ask, charger, orDegraded } from "./decisions.ts";
import { type ClientOptions, settingsOf } from "./options.ts";
import { send } from "./transport.ts";
import { type WaitOptions, waitForTurn } from "./wait.ts";

export interface CallOptions {
  signal?: AbortSignal;
}

export interface WriteOptions extends CallOptions {
  /** Replaces the client's `ids` for this call. */
  ids?: boolean;
}

/** Each method takes what its route takes. A refusal is returned, and a failure throws a `TallygateError`. */
export interface Client {
  /** Decides a call, and charges it if it is allowed. In an outage the decision is `degraded`. */
  limit(request: LimitRequest, options?: WriteOptions): Promise<Decision>;
  /** Resolves when the call has been charged and its turn has come. Throws if that would take too long. */
  wait(request: LimitRequest, options?: WaitOptions & WriteOptions): Promise<Decision>;
  peek(request: PeekRequest, options?: CallOptions): Promise<Decision>;
  /** Replaces the cost that `limit` charged under an `id` of the caller's own. */
  settle(request: SettleRequest, options?: CallOptions): Promise<{ cost: number; applied: boolean }>;
  reset(request: ResetRequest, options?: CallOptions): Promise<{ reset: true }>;
  hit(request: Hit | Hit[], options?: WriteOptions): Promise<Recorded>;
  hits(request: CountRequest, options?: CallOptions): Promise<HitCount>;
  totals(request: TotalsRequest, options?: CallOptions): Promise<KeyTotals>;
  buffer(options?: BufferOptions): HitBuffer;
  play(video: string, request?: PlayInput, options?: CallOptions): Promise<PlayTicket>;
  report(video: string, token: string, options?: CallOptions): Promise<{ received: true }>;
  views(video: string, options?: CallOptions): Promise<PublicCount>;
}

function withQuery(path: string, fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`;
}

function videoPath(video: string): string {
  // A URL gives these another meaning, however they are escaped.
  if (!video || video === "." || video === "..") throw new RangeError('video: cannot be empty, "." or ".."');
  return `/videos/${encodeURIComponent(video)}`;
}

export function createClient(options: ClientOptions): Client {
  const settings = settingsOf(options);
  const charge = charger(settings);

  /** A call that is safe to repeat. */
  const call = <Answer>(path: string, answer: string, { signal }: CallOptions = {}, body?: object) =>
    send<Answer>(settings, { path, body, answer, repeatable: true, signal });

  const limit: Client["limit"] = (request, { ids = settings.ids, signal } = {}) =>
    orDegraded(settings, charge(request, ids, signal));

  const hit: Client["hit"] = async (request, { ids = settings.ids, signal } = {}) => {
    const named = (each: Hit): Hit => (ids ? { ...each, id: each.id ?? crypto.randomUUID() } : each);
    const body = Array.isArray(request) ? request.map(named) : named(request);
    const repeatable = [body].flat().every(({ id }) => id !== undefined);
    return send(settings, { path: "/hits", body, answer: "recorded", repeatable, signal });
  };

  return {
    limit,
    wait: (request, more = {}) => waitForTurn(() => limit(request, more), more),
    peek: (body, { signal } = {}) =>
      orDegraded(settings, ask(settings, { path: "/limit/peek", body, repeatable: true, signal })),
    settle: (body, more) => call("/limit/settle", "applied", more, body),
    // A repeated reset would wipe out the calls that came after the first.
    reset: (body, { signal } = {}) =>
      send(settings, { path: "/limit/reset", body, answer: "reset", repeatable: false, signal }),
    hit,
    hits: (request, more) => call(withQuery("/hits", request), "hits", more),
    totals: (request, more) => call(withQuery("/totals", request), "hits", more),
    buffer: (more = {}) => createBuffer(hit, settings.onError, more),
    play: async (video, body = {}, more) => call(`${videoPath(video)}/plays`, "token", more, body),
    report: async (video, token, more) => call(`${videoPath(video)}/views`, "received", more, { token }),
    views: async (video, more) => call(videoPath(video), "views", more),
  };
}
