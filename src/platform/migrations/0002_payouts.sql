-- Pseudonyms whose views recounts drop.
CREATE TABLE bots (
  pseudonym TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  listed_ms INTEGER NOT NULL
) WITHOUT ROWID;

-- One row, so that neither a change nor the list's size takes a scan to find.
CREATE TABLE bot_list (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  revision INTEGER NOT NULL,
  size INTEGER NOT NULL
);
INSERT INTO bot_list VALUES (1, 0, 0);
CREATE TRIGGER bot_listed AFTER INSERT ON bots
BEGIN
  UPDATE bot_list SET revision = revision + 1, size = size + 1;
END;
CREATE TRIGGER bot_unlisted AFTER DELETE ON bots
BEGIN
  UPDATE bot_list SET revision = revision + 1, size = size - 1;
END;

-- Every change of a video's creator, so that all the tasks of a run see the owners of one moment.
CREATE TABLE video_owners (
  revision INTEGER PRIMARY KEY,
  video TEXT NOT NULL,
  creator TEXT
);
CREATE INDEX video_owners_by_video ON video_owners (video, revision);
INSERT INTO video_owners (video, creator) SELECT video, creator FROM videos WHERE creator IS NOT NULL;
CREATE TRIGGER owner_named AFTER INSERT ON videos WHEN new.creator IS NOT NULL
BEGIN
  INSERT INTO video_owners (video, creator) VALUES (new.video, new.creator);
END;
CREATE TRIGGER owner_changed AFTER UPDATE OF creator ON videos WHEN new.creator IS NOT old.creator
BEGIN
  INSERT INTO video_owners (video, creator) VALUES (new.video, new.creator);
END;

-- Runs of the recount. `run` orders them. `format` versions the two JSON columns, `inputs` and `outcomes`.
CREATE TABLE recounts (
  run INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  format INTEGER NOT NULL DEFAULT 1,
  day TEXT NOT NULL,
  final INTEGER NOT NULL,
  started_by TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'running',
  stage TEXT NOT NULL DEFAULT 'plan',
  tasks_done INTEGER NOT NULL DEFAULT 0,
  tasks INTEGER NOT NULL DEFAULT 0,
  inputs TEXT,
  outcomes TEXT NOT NULL DEFAULT '{}',
  superseded INTEGER NOT NULL DEFAULT 0,
  unpaid_because TEXT,
  error TEXT,
  started_ms INTEGER NOT NULL,
  updated_ms INTEGER NOT NULL,
  tidied INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX recounts_by_day ON recounts (day, run);
CREATE INDEX recounts_untidied ON recounts (status) WHERE NOT tidied;

-- A run's result, gathered here so that one transaction can post it. An empty creator means none.
CREATE TABLE recount_results (
  run INTEGER NOT NULL,
  video TEXT NOT NULL,
  outcome TEXT NOT NULL,
  creator TEXT NOT NULL,
  views INTEGER NOT NULL,
  PRIMARY KEY (run, video, outcome)
) WITHOUT ROWID;

-- Days with a final recount: the run that posted last, and the first rate that the day was paid at.
CREATE TABLE final_days (
  day TEXT PRIMARY KEY,
  run INTEGER NOT NULL,
  micros_per_view INTEGER,
  currency TEXT,
  log_expired INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The newest run that existed when a day was last imported into. Every later run reads that import.
CREATE TABLE imports (
  day TEXT PRIMARY KEY,
  after_run INTEGER NOT NULL
) WITHOUT ROWID;

-- What a run found beyond the day's earlier entries. `outcome` is 'payable', or the reason for not paying.
-- `month` is the statement that takes the entry. An empty creator means none.
CREATE TABLE ledger (
  month TEXT NOT NULL,
  creator TEXT NOT NULL,
  video TEXT NOT NULL,
  day TEXT NOT NULL,
  outcome TEXT NOT NULL,
  run INTEGER NOT NULL,
  views INTEGER NOT NULL,
  micros INTEGER NOT NULL,
  currency TEXT NOT NULL,
  PRIMARY KEY (month, creator, video, day, outcome, run)
) STRICT, WITHOUT ROWID;
CREATE INDEX ledger_by_day ON ledger (day, video, creator);
CREATE INDEX ledger_unassigned ON ledger (video, day) WHERE creator = '';
CREATE TRIGGER ledger_keeps_entries BEFORE DELETE ON ledger
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER ledger_keeps_figures BEFORE UPDATE ON ledger
BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;

-- `closing` orders the months as they were closed, which is the order in which balances carry.
CREATE TABLE closed_months (
  closing INTEGER PRIMARY KEY,
  month TEXT NOT NULL UNIQUE,
  currency TEXT NOT NULL,
  minor_unit_digits INTEGER NOT NULL,
  closed_ms INTEGER NOT NULL
);

-- The rows of closed months, as they stood at closing.
CREATE TABLE statements (
  month TEXT NOT NULL,
  creator TEXT NOT NULL,
  views INTEGER NOT NULL,
  micros INTEGER NOT NULL,
  adjustment_micros INTEGER NOT NULL,
  carried_in_micros INTEGER NOT NULL,
  pay_minor_units INTEGER NOT NULL,
  carried_out_micros INTEGER NOT NULL,
  PRIMARY KEY (month, creator)
) STRICT, WITHOUT ROWID;

-- For the health figures, and for finding a day's final figures when it is recounted.
CREATE INDEX holds_open ON holds (id) WHERE verdict IS NULL AND finding = 'open';
CREATE INDEX final_views_by_day ON final_views (day);
