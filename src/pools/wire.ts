// What the Worker and the homes say to each other. A home is the object that holds a key or video now: its pool, or
// an object of its own.
//
// For some minutes after a deploy, two releases call each other. So a release may add fields and kinds of call, and
// must ignore fields that it does not know, but may not rename, drop or reinterpret any. A change that the previous
// release would get wrong by ignoring it raises WIRE_VERSION. That release's homes then refuse the call unrun.
import type { Config } from "../config/cache.ts";
import type { Layout } from "../config/layout.ts";
import type { Env } from "../platform/runtime/env.ts";
import type { IdRange, PoolPlace } from "./ids.ts";

export const WIRE_VERSION = 1;

/** The part of the configuration that comes with every call, so that homes need not read it. */
export interface Context<Settings> {
  version: number;
  revision: number;
  layout: Layout;
  region?: DurableObjectLocationHint;
  settings: Settings;
}

/** The move number of an object that did not get its key from a pool: a stripe, or one from before pooling began. */
export const UNPOOLED = 0;

export interface OwnAddress {
  id: string;
  /** The number of the move that sent the key here. */
  move: number;
  /** Above 0 for a further stripe of a counter, which always has an object to itself. */
  stripe?: number;
}

/** Which object a call is for. An object is told, because it cannot rely on reading its own name. */
export type Address = PoolPlace | OwnAddress;

export const isOwn = (address: Address): address is OwnAddress => "id" in address;

/** The call was not run. Ask the key's pool, of the last of these numbers of pools. */
export interface AskPool {
  poolCounts: number[];
}

/** The call was not run. Ask the key's own object, with this move number. */
export interface AskOwn {
  move: number;
}

/** A `fault` was not run either. It concerns one key, and says nothing of the object's health. */
export type Outcome<Reply> = { reply: Reply } | AskPool | AskOwn | { fault: string };

/** The steps of a move. The new home sends them to the former one, except `recall`. */
export type MoveStep =
  /** Freeze these ids, and send their records from the name `from` on. A pool that asks a pool has no `move`. */
  | { step: "give"; ids: string[]; move?: number; from: string }
  /** The new home has stored them, so delete them. */
  | { step: "drop"; ids: string[]; move?: number }
  /** Name some of the ids in this range that have yet to move. */
  | { step: "list"; range: IdRange }
  /** From an own object that has cooled to its pool: fetch the key back. */
  | { step: "recall"; id: string; move: number };

export interface MoveReply {
  /** The ids that are here to be moved. */
  ids: string[];
  /** Their records, as lines. */
  lines?: string;
  /** The name to go on from, if more records follow. */
  next?: string;
  /** The former home's time. A key's time must not run backwards when it moves to a slower clock. */
  clockMs?: number;
}

export interface HomeStub {
  /** `calls` is a JSON array of `[id, call]`, and the reply one of outcomes. RPC carries text for less than objects. */
  run(context: string, address: Address, calls: string): Promise<string>;
  move(context: string, address: Address, step: MoveStep): Promise<MoveReply | AskPool>;
}

/** How to reach the homes of one kind of thing, keys or videos. */
export interface Family<Settings> {
  settingsOf(config: Config): Settings;
  pool(env: Env, place: PoolPlace, region?: DurableObjectLocationHint): HomeStub;
  own(env: Env, address: OwnAddress): HomeStub;
}

export function contextOf<Settings>(family: Family<Settings>, config: Config): Context<Settings> {
  const { revision, layout, document } = config;
  const { region } = document.storage;
  return { version: WIRE_VERSION, revision, layout, region, settings: family.settingsOf(config) };
}

export const stubAt = <Settings>(
  env: Env,
  family: Family<Settings>,
  address: Address,
  region?: DurableObjectLocationHint,
): HomeStub => (isOwn(address) ? family.own(env, address) : family.pool(env, address, region));

/** Numbers of pools are only ever added, so the longer list is the later one. */
export const laterCounts = (one: number[], other: number[]): number[] => (other.length > one.length ? other : one);
