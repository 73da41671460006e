import type { AskOwn, AskPool, MoveReply, MoveStep } from "../wire.ts";
import type { Entry } from "./entry.ts";

/** What differs between a pool and an own object. */
export interface Role<Address> {
  /** Starts to fetch those of `ids` that may be elsewhere, and returns a promise for each of them. */
  fetch(ids: string[], address: Address): Map<string, Promise<unknown>>;
  /** Where a call on `id` belongs, if not here. Serve it with no `await` after this. */
  redirect(id: string, address: Address): AskPool | AskOwn | undefined;
  /** Hears of each key that an RPC has served, with that key's number of such RPCs in this second. */
  served(entry: Entry, callsThisSecond: number): void;
  move(step: MoveStep, address: Address): Promise<MoveReply | AskPool>;
  /** Its part of the alarm's work. */
  work(): Promise<void>;
}
