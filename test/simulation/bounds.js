/**
 * Most seeds run with these in place of the product's bounds, so that a handful of calls reaches what otherwise takes
 * millions: commits that wait, moves, full pages and logs, and postings in many steps.
 */
export const SMALL_BOUNDS = {
  DEFAULT_POOLS: 2,
  BUSY_STREAK: 1,
  PAGE_CHARACTERS: 600,
  CHANGES_PER_MAP: 2000,
  MIN_LOG_ROWS: 4,
  LOG_ROWS_PER_PAGE: 2,
  PAGES_PER_SWEEP: 2,
  HOT_CALLS_PER_SECOND: 4,
  WARM_CALLS_PER_SECOND: 3,
  COOLING_MS: 50_000,
  MOVE_CHARACTERS: 500,
  MOVES_PER_RUN: 3,
  BUSY_VIEWS_PER_MINUTE: 7,
  SLICE_MEMBERS: 3,
  VIDEOS_PER_RUN: 1,
  FOLD_VIDEOS: 1,
  LEDGER_BATCH_ROWS: 1,
  SLICE_BYTES: 64,
  CHAIN_STEPS: 4,
};
