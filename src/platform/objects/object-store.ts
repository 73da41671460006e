import { MAX_WINDOW_MS } from "../bounds/limits.ts";
import { ALARM_LOST_MS } from "../bounds/objects.ts";
import { afterRun } from "./alarm.ts";
import { GroupCommit } from "./group-commit.ts";
import type { Rows } from "./rows.ts";

const STATE_KEY = "state";

interface StateRow<Packed> {
  format: number;
  clockMs: number;
  alarmAtMs: number | null;
  state: Packed;
}

/** How one kind of object keeps its state. */
export interface StateFormat<State, Packed = State> {
  /** Stored with the state. Raise it, and migrate in `unpack`, when the packed form changes. */
  format: number;
  pack(state: State): Packed;
  unpack(packed: Packed, format: number): State;
  /** When the alarm is next needed. Null means that there is nothing to do, now or later. */
  wakeAtMs(state: State, nowMs: number): number | null;
  /** Whether saves may linger to share a write. */
  patient?: boolean;
}

/**
 * An object's state, rows, clock and alarm. The state lives in memory and in one row. Change it with
 * no `await` in between, then await `save` before replying.
 */
export class ObjectStore<State, Packed = State> implements Rows {
  state: State | undefined;
  #clockMs = 0;
  #alarmAtMs: number | null = null;
  #alarmRunning = false;
  #ranAtMs = 0;
  /** Rows changed since the last write. `undefined` is a deletion. */
  readonly #changes = new Map<string, unknown>();
  readonly #commit: GroupCommit;

  constructor(
    private readonly ctx: DurableObjectState,
    private readonly kind: StateFormat<State, Packed>,
  ) {
    this.#commit = new GroupCommit(() => this.#write(), kind.patient ?? false);
    const row = ctx.storage.kv.get<StateRow<Packed>>(STATE_KEY);
    if (!row) return;
    if (row.format > kind.format) throw new Error(`This object was stored in format ${row.format}, by a later release`);
    this.state = kind.unpack(row.state, row.format);
    this.#clockMs = row.clockMs;
    this.#alarmAtMs = row.alarmAtMs;
  }

  /** The object's time, which never runs backwards. */
  now(): number {
    this.#clockMs = Math.max(this.#clockMs, Date.now());
    return this.#clockMs;
  }

  get<Value>(key: string): Value | undefined {
    return this.#changes.has(key) ? (this.#changes.get(key) as Value | undefined) : this.ctx.storage.kv.get<Value>(key);
  }

  put(key: string, value: unknown): void {
    this.#changes.set(key, value);
  }

  delete(key: string): void {
    this.#changes.set(key, undefined);
  }

  deletePrefix(prefix: string, limit: number): number {
    let deleted = 0;
    for (const [key] of this.ctx.storage.kv.list({ prefix, limit })) {
      this.delete(key);
      deleted++;
    }
    return deleted;
  }

  /** Resolves once the state, the changed rows and the alarm are written. The runtime holds replies until that is durable. */
  save(): Promise<void> | undefined {
    return this.#commit.join();
  }

  /** Await this before replying with what was only read, since it may reflect a change not yet written. */
  saved(): Promise<void> | undefined {
    return this.#commit.pending;
  }

  /** Runs the alarm's work, then sets the next alarm or, if `isSpent`, deletes everything. */
  async runAlarm(
    work: (state: State) => Promise<void>,
    isSpent: (state: State, nowMs: number) => boolean,
  ): Promise<void> {
    this.#alarmRunning = true;
    this.#ranAtMs = this.now();
    try {
      if (this.state) await work(this.state);
    } finally {
      this.#alarmRunning = false;
      this.#alarmAtMs = null;
    }
    return this.state && !isSpent(this.state, this.now()) ? this.save() : this.erase();
  }

  erase(): Promise<void> {
    this.state = undefined;
    this.#alarmAtMs = null;
    this.#changes.clear();
    return this.ctx.storage.deleteAll();
  }

  #write(): void {
    const { state } = this;
    if (!state) return;
    const { storage } = this.ctx;
    try {
      // Writes with no `await` between them are one transaction.
      for (const [key, value] of this.#changes) {
        if (value === undefined) storage.kv.delete(key);
        else storage.kv.put(key, value);
      }
      this.#changes.clear();
      if (!this.#alarmRunning) this.#setAlarm(state);
      const { format, pack } = this.kind;
      storage.kv.put(STATE_KEY, { format, clockMs: this.#clockMs, alarmAtMs: this.#alarmAtMs, state: pack(state) });
    } catch (error) {
      // Memory is now ahead of storage. This undoes the transaction, and the next call starts from what is stored.
      this.ctx.abort(`A write failed: ${error}`);
    }
  }

  /** Each `setAlarm` is billed as a row, so an alarm is moved only to an earlier time. */
  #setAlarm(state: State): void {
    const nowMs = this.#clockMs;
    const wantedMs = this.kind.wakeAtMs(state, nowMs);
    if (wantedMs === null) return;
    const atMs = afterRun(Math.min(Math.max(wantedMs, nowMs), nowMs + MAX_WINDOW_MS), this.#ranAtMs);
    if (this.#alarmAtMs !== null && this.#alarmAtMs <= atMs && this.#alarmAtMs > nowMs - ALARM_LOST_MS) return;
    this.#alarmAtMs = atMs;
    void this.ctx.storage.setAlarm(atMs);
  }
}
