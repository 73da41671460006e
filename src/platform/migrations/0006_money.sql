-- The ledger that keeps a row for each creator and day, with the detail by video in R2. The older `ledger` table
-- stays as it is, and is still read.

-- A shared video has no `creator` in `videos`. Its newest row here has the percents, as a JSON object.
ALTER TABLE video_owners ADD COLUMN shares TEXT;

-- Everyone who has ever held a video, so that a creator's videos can be listed without a scan.
CREATE TABLE video_holders (
  creator TEXT NOT NULL,
  video TEXT NOT NULL,
  PRIMARY KEY (creator, video)
) WITHOUT ROWID;
INSERT INTO video_holders SELECT creator, video FROM videos WHERE creator IS NOT NULL;
CREATE TRIGGER holder_named AFTER INSERT ON video_owners
BEGIN
  INSERT INTO video_holders
  SELECT holder, new.video FROM (SELECT new.creator AS holder UNION SELECT key FROM json_each(new.shares))
  WHERE holder IS NOT NULL AND NOT EXISTS (SELECT 1 FROM video_holders WHERE creator = holder AND video = new.video);
END;

-- Videos to which the site sent new accounts.
CREATE TABLE promoted_videos (video TEXT PRIMARY KEY) WITHOUT ROWID;

-- The first and last day on which a video was posted with no creator, and the revision that has given it one since.
CREATE TABLE unassigned_videos (
  video TEXT PRIMARY KEY,
  first_day TEXT NOT NULL,
  last_day TEXT NOT NULL,
  assigned INTEGER
) WITHOUT ROWID;
CREATE INDEX unassigned_videos_assigned ON unassigned_videos (assigned) WHERE assigned IS NOT NULL;
INSERT INTO unassigned_videos
SELECT video, MIN(day), MAX(day), (
  SELECT IIF(owner.creator IS NULL, NULL, revision) FROM video_owners AS owner
  WHERE owner.video = ledger.video ORDER BY revision DESC LIMIT 1)
FROM ledger WHERE creator = '' GROUP BY video;
CREATE TRIGGER video_assigned AFTER INSERT ON video_owners
BEGIN
  UPDATE unassigned_videos SET assigned = IIF(COALESCE(new.creator, new.shares) IS NULL, NULL, new.revision)
  WHERE video = new.video;
END;

-- The rates in force on some day, as JSON, named by their hash. Days with the same rates share a row.
CREATE TABLE rate_cards (
  id TEXT PRIMARY KEY,
  card TEXT NOT NULL
);

ALTER TABLE recounts ADD COLUMN restate INTEGER NOT NULL DEFAULT 0;
ALTER TABLE recounts ADD COLUMN note TEXT;
-- A queued run's parameters, until it ends, and a name for the turn that started it.
ALTER TABLE recounts ADD COLUMN queued TEXT;
ALTER TABLE recounts ADD COLUMN turn TEXT;
CREATE INDEX recounts_queued ON recounts (run) WHERE queued IS NOT NULL;

-- A final run's result. It is staged in small batches, and counts from the moment that `posted_ms` is set.
CREATE TABLE postings (
  posting INTEGER PRIMARY KEY,
  run INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  day TEXT NOT NULL,
  -- The day's posting before this one.
  previous INTEGER,
  -- The statement that takes its entries. Null if it added none.
  month TEXT,
  currency TEXT,
  -- JSON: the rates, currency and owners that the day is paid by. Null until it has been paid.
  terms TEXT,
  -- R2 keys of sorted tables: the day's views by video, its amounts by creator, and the amounts that
  -- earlier months had already taken.
  counts TEXT,
  amounts TEXT,
  taken_amounts TEXT,
  -- The day's unassigned views that its month shows.
  unassigned_views INTEGER NOT NULL DEFAULT 0,
  posted_ms INTEGER,
  -- Its place among the postings that count, from 1. Public counts follow them in this order.
  sequence INTEGER UNIQUE,
  -- JSON: how far the public counts have followed it. Null once they all have.
  publishing TEXT DEFAULT '{}',
  UNIQUE (run, attempt)
);
CREATE INDEX postings_by_month ON postings (month, day) WHERE posted_ms IS NOT NULL;
CREATE INDEX postings_by_day ON postings (day, sequence);
CREATE INDEX postings_unpublished ON postings (sequence) WHERE sequence IS NOT NULL AND publishing IS NOT NULL;
ALTER TABLE final_days ADD COLUMN posting INTEGER;

-- What a posting changed for a creator. One whose videos fill several parts of the posting has a row for each.
-- A closed month's rows move to R2.
CREATE TABLE entries (
  month TEXT NOT NULL,
  creator TEXT NOT NULL,
  posting INTEGER NOT NULL,
  part INTEGER NOT NULL,
  views INTEGER NOT NULL,
  micros INTEGER NOT NULL,
  withheld_micros INTEGER NOT NULL,
  PRIMARY KEY (month, creator, posting, part)
) STRICT, WITHOUT ROWID;

-- The views of each fraud case in a posting, and what they would pay.
CREATE TABLE case_amounts (
  case_id TEXT NOT NULL,
  posting INTEGER NOT NULL,
  part INTEGER NOT NULL,
  views INTEGER NOT NULL,
  micros INTEGER NOT NULL,
  PRIMARY KEY (case_id, posting, part)
) STRICT, WITHOUT ROWID;
CREATE VIEW case_totals AS
  SELECT case_id, day, views, micros FROM case_amounts JOIN postings USING (posting) JOIN final_days USING (day, posting);

-- Bonuses and clawbacks.
CREATE TABLE adjustments (
  adjustment INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  month TEXT NOT NULL,
  creator TEXT NOT NULL,
  micros INTEGER NOT NULL,
  currency TEXT NOT NULL,
  note TEXT NOT NULL,
  added_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX adjustments_by_month ON adjustments (month, creator);

-- A JSON array of the closed months whose balances this one took. Null means the month that closed before it.
ALTER TABLE closed_months ADD COLUMN carried_from TEXT;
-- The R2 key of the month's entries, once they have moved there.
ALTER TABLE closed_months ADD COLUMN archive TEXT;

-- What open cases held back when a month closed. It is no column of `statements`, which older code fills by position.
CREATE TABLE withheld (
  month TEXT NOT NULL,
  creator TEXT NOT NULL,
  micros INTEGER NOT NULL,
  PRIMARY KEY (month, creator)
) STRICT, WITHOUT ROWID;

-- Days that a run numbered above `after_run` has to recount, at any age, for a cause other than an import.
CREATE TABLE due_days (
  day TEXT NOT NULL,
  cause TEXT NOT NULL,
  after_run INTEGER NOT NULL,
  PRIMARY KEY (day, cause)
) WITHOUT ROWID;

-- Imports into the log. `days` is a JSON array, and `status` is 'stored', 'voiding' or 'voided'.
CREATE TABLE log_imports (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  part TEXT NOT NULL,
  views INTEGER NOT NULL,
  days TEXT NOT NULL,
  status TEXT NOT NULL,
  imported_ms INTEGER NOT NULL,
  UNIQUE (id, part)
);

-- Requests to erase a viewer. `viewer` and `sweep` are cleared when the work is done.
CREATE TABLE erasures (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL DEFAULT 'running',
  viewer TEXT,
  -- JSON: how far the pass over the log has come. Only the oldest running erasure has it.
  sweep TEXT,
  error TEXT,
  started_ms INTEGER NOT NULL,
  updated_ms INTEGER NOT NULL
);

-- Days that an erasure is rewriting (`after_run` is null) or has rewritten. A run that overlapped that cannot post.
CREATE TABLE rewritten_days (
  day TEXT PRIMARY KEY,
  after_run INTEGER
) WITHOUT ROWID;

CREATE TRIGGER entries_keep_figures BEFORE UPDATE ON entries
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER entries_stay_until_archived BEFORE DELETE ON entries
WHEN (SELECT archive FROM closed_months WHERE month = old.month) IS NULL
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER adjustments_keep_figures BEFORE UPDATE ON adjustments
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER adjustments_stay BEFORE DELETE ON adjustments
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;

-- Older code runs for some minutes after a deploy, and cannot see these tables. It may neither pay a day
-- that has a posting, nor close a month without its entries and the balances that newer code has carried.
CREATE TRIGGER older_code_cannot_post BEFORE UPDATE OF run ON final_days
WHEN old.posting IS NOT NULL AND new.posting IS old.posting
BEGIN
  SELECT RAISE(ABORT, 'a newer release has posted this day');
END;
CREATE TRIGGER older_code_cannot_close BEFORE INSERT ON closed_months
WHEN new.carried_from IS NULL AND (
  EXISTS (SELECT 1 FROM postings) OR EXISTS (SELECT 1 FROM adjustments)
  OR EXISTS (SELECT 1 FROM closed_months WHERE carried_from IS NOT NULL))
BEGIN
  SELECT RAISE(ABORT, 'a newer release keeps this ledger');
END;
