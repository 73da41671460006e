// Faults to plant in the product, as patches that are applied while it is bundled. The model must catch each one.
const patch = (file, find, replace) => ({ file, find, replace });

export const PLANTED = {
  "reply-before-write": patch(
    "src/platform/objects/object-store.ts",
    "return this.#commit.join();",
    "this.#commit.join(); return Promise.resolve();",
  ),
  "clock-runs-backwards": patch(
    "src/platform/objects/object-store.ts",
    "Math.max(this.#clockMs, Date.now())",
    "Date.now()",
  ),
  "lost-alarm-stays-lost": patch(
    "src/platform/objects/object-store.ts",
    " && this.#alarmAtMs > nowMs - ALARM_LOST_MS",
    "",
  ),
  "one-call-too-many": patch("src/core/slots.ts", ".capacity(limit) - cost;", ".capacity(limit) - cost + 1;"),
  "log-never-expires": patch(
    "src/core/slots.ts",
    "const atMs = Math.max(nowMs, slot.state.atMs);",
    "const atMs = slot.state.atMs;",
  ),
  "retry-without-id": patch(
    "src/hits/hits.ts",
    "hits.every(({ member }) => member) ? retrying(send) : send()",
    "retrying(send)",
  ),
  "ids-forgotten-on-the-hour": patch("src/keys/object/counting.ts", " || ids.has(hourOf(nowMs) - 1, member)", ""),
  "former-stripes-ignored": patch(
    "src/hits/hits.ts",
    "hits = await unknownUnder(env, stored, hits, other);",
    "void other;",
  ),
  "totals-added-twice": patch("src/keys/totals-store.ts", "MAX(hits, excluded.hits)", "hits + excluded.hits"),
  "late-total-overwrites": patch("src/views/d1/totals-store.ts", "MAX(cleared, excluded.cleared)", "excluded.cleared"),
  "chunk-taken-twice": patch("src/journal/backlog-store.ts", "number > taken", "number > 0"),
  "chunk-sent-before-save": patch("src/views/object/hand-over.ts", "await store.save();", ""),
  "outbox-without-bound": patch("src/views/object/intake.ts", "outbox.views >= settings.videoBacklog", "false"),
  "shard-starts-empty": patch("durable-objects/shard.ts", "viewers.add(state.place.hour, member)", "void member"),
  "tally-taken-twice": patch("src/views/object/home.ts", "tally.number <= (split", "tally.number < (split"),
  "retried-alarm-does-nothing": patch(
    "durable-objects/video.ts",
    "state.dueMs = null;",
    "if (state.dueMs === null) return; state.dueMs = null;",
  ),
  "journal-never-erased": patch(
    "durable-objects/journal.ts",
    "return this.#backlog.erase();",
    "return Promise.resolve();",
  ),
  "older-run-posts": patch("src/payouts/ledger/post.ts", "excluded.run > run AND", ""),
  "whole-day-posted-again": patch(
    "src/payouts/ledger/post.ts",
    "outcome, -views FROM ledger",
    "outcome, 0 FROM ledger",
  ),
  "closed-month-takes-entries": patch(
    "src/payouts/ledger/post.ts",
    "WHERE month NOT IN (SELECT month FROM closed_months)",
    "",
  ),
  "day-takes-new-rate": patch("src/payouts/ledger/post.ts", "AND posting.micros_per_view IS NULL", ""),
  "cron-misses-new-segments": patch(
    "src/payouts/recount/nightly.ts",
    "if (changed) await start(day);",
    "if (changed) continue;",
  ),
};
