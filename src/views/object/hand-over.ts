import { journalOf } from "../../journal/delivery.ts";
import type { Entry } from "../../journal/entry.ts";
import { chunksDelivered, nextChunks } from "../../journal/outbox.ts";
import { HAND_OVER_TIMEOUT_MS } from "../../platform/bounds/delivery.ts";
import { VIEW_TICK_MS } from "../../platform/bounds/views.ts";
import type { Rows } from "../../platform/objects/rows.ts";
import { journalObject } from "../../platform/objects/stubs.ts";
import { backoffMs } from "../../platform/runtime/backoff.ts";
import { within } from "../../platform/runtime/deadline.ts";
import type { Env } from "../../platform/runtime/env.ts";
import { logFault } from "../../platform/runtime/log.ts";
import { dueBy, type Intake } from "./intake.ts";

interface Store extends Rows {
  now(): number;
  save(): Promise<void> | undefined;
}

export function retryLater(intake: Intake, nowMs: number, event: string, error: unknown): void {
  dueBy(intake, nowMs + backoffMs(++intake.failures));
  logFault(event, error, { failures: intake.failures });
}

/** Hands the next log lines and `entries` to the journal, and says whether it took the entries. What is left falls due again. */
export async function handToJournal(env: Env, store: Store, intake: Intake, entries: Entry[]): Promise<boolean> {
  const { outbox, life, settings } = intake;
  const { journal, chunks } = nextChunks(outbox, store, journalOf(life, settings.journals));
  if (chunks.length === 0 && entries.length === 0) return true;
  await store.save();
  try {
    const parcel = { source: life, chunks, backlogLimit: settings.journalBacklog };
    if (await within(HAND_OVER_TIMEOUT_MS, journalObject(env, journal).accept(entries, parcel))) {
      chunksDelivered(outbox, store, chunks);
      intake.failures = 0;
      if (outbox.views > 0) dueBy(intake, store.now() + (outbox.sealed > outbox.delivered + 1 ? 0 : VIEW_TICK_MS));
    } else retryLater(intake, store.now(), "journal_full", "The journal's backlog is at its bound");
    return true;
  } catch (error) {
    retryLater(intake, store.now(), "view_delivery_failed", error);
    return false;
  }
}
