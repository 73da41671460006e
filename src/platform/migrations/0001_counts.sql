-- The configuration document. `format` versions the two JSON columns.
CREATE TABLE config (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  format INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  document TEXT NOT NULL,
  former_stripes TEXT NOT NULL
);

-- Absolute totals, one row for each day of each life of a key's object.
-- Days past the retention setting are folded into one row whose day and life are empty.
CREATE TABLE key_totals (
  key TEXT NOT NULL,
  day TEXT NOT NULL,
  life TEXT NOT NULL,
  hits INTEGER NOT NULL,
  allowed INTEGER NOT NULL,
  denied INTEGER NOT NULL,
  shadowed INTEGER NOT NULL,
  PRIMARY KEY (key, day, life)
) WITHOUT ROWID;
CREATE INDEX key_totals_by_day ON key_totals (day);

-- A listable copy of the plans that key objects hold. No decision reads it.
CREATE TABLE assignments (
  key TEXT PRIMARY KEY,
  policy TEXT NOT NULL
) WITHOUT ROWID;

-- Decisions made without their object, as an absolute count for each isolate and hour.
CREATE TABLE degraded_decisions (
  hour INTEGER NOT NULL,
  isolate TEXT NOT NULL,
  decisions INTEGER NOT NULL,
  PRIMARY KEY (hour, isolate)
) WITHOUT ROWID;

-- Registered videos. `carried_views` is a public count brought over from another system.
CREATE TABLE videos (
  video TEXT PRIMARY KEY,
  creator TEXT,
  duration_ms INTEGER,
  carried_views INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Absolute live totals. `accepted` views passed the repeat check; `cleared` ones also passed the burst checker.
CREATE TABLE video_totals (
  video TEXT NOT NULL,
  day TEXT NOT NULL,
  life TEXT NOT NULL,
  accepted INTEGER NOT NULL,
  repeats INTEGER NOT NULL,
  bots INTEGER NOT NULL,
  cleared INTEGER NOT NULL,
  PRIMARY KEY (video, day, life)
) WITHOUT ROWID;
CREATE INDEX video_totals_by_day ON video_totals (day);

-- `scope` says which logged views a hold covers. An operator's `verdict` outranks the checker's `finding`.
CREATE TABLE holds (
  id TEXT PRIMARY KEY,
  video TEXT NOT NULL,
  revision INTEGER NOT NULL,
  opened_ms INTEGER NOT NULL,
  scope TEXT NOT NULL,
  evidence TEXT NOT NULL,
  finding TEXT NOT NULL,
  verdict TEXT,
  verdict_ms INTEGER,
  status TEXT GENERATED ALWAYS AS (COALESCE(verdict, finding)) VIRTUAL
) WITHOUT ROWID;
CREATE INDEX holds_by_video ON holds (video, id);

-- A hold's suspect views, by the day of their play. `shown` is how many were ever made public.
CREATE TABLE hold_views (
  video TEXT NOT NULL,
  day TEXT NOT NULL,
  hold TEXT NOT NULL,
  views INTEGER NOT NULL,
  shown INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (video, day, hold)
) WITHOUT ROWID;
CREATE INDEX hold_views_by_day ON hold_views (day);

-- A final recount's figure, which replaces the day's live one in the public count.
CREATE TABLE final_views (
  video TEXT NOT NULL,
  day TEXT NOT NULL,
  views INTEGER NOT NULL,
  PRIMARY KEY (video, day)
) WITHOUT ROWID;
