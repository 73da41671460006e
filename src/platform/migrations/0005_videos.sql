-- `video_totals` and `final_views` hold what the first release wrote. They are still read, and no longer added to.

-- Absolute live totals, by day and by `life`, the instance id of the state that counted them. `accepted` views passed
-- the repeat check, and `cleared` ones also passed the burst checker. An index would double the cost of each write.
CREATE TABLE video_days (
  video TEXT NOT NULL,
  day TEXT NOT NULL,
  life TEXT NOT NULL,
  accepted INTEGER NOT NULL,
  repeats INTEGER NOT NULL,
  bots INTEGER NOT NULL,
  cleared INTEGER NOT NULL,
  PRIMARY KEY (video, day, life)
) WITHOUT ROWID;

-- All of a video's posted days in one row. `views` is the sum of their final figures, and `posting` the last posting
-- that the row took. The other sums are the live totals of those days, except `posted_day`, the newest: its totals
-- stay in `video_days`, where a late delivery can still raise them.
CREATE TABLE video_counts (
  video TEXT PRIMARY KEY,
  posting INTEGER NOT NULL,
  posted_day TEXT NOT NULL,
  views INTEGER NOT NULL,
  accepted INTEGER NOT NULL,
  repeats INTEGER NOT NULL,
  bots INTEGER NOT NULL,
  cleared INTEGER NOT NULL
) WITHOUT ROWID;

-- A day's busiest videos, as a JSON array of [video, received, accepted]. `viewed` says that any view was accepted.
CREATE TABLE busiest_videos (
  day TEXT PRIMARY KEY,
  viewed INTEGER NOT NULL,
  videos TEXT NOT NULL
) WITHOUT ROWID;

-- Set once the day's final figure has replaced these views in the public count.
ALTER TABLE hold_views ADD COLUMN posted INTEGER NOT NULL DEFAULT 0;

-- What the operator wrote with the verdict.
ALTER TABLE holds ADD COLUMN note TEXT;

-- The whole site's reports by outcome, for the metrics.
CREATE TABLE view_outcomes (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  accepted INTEGER NOT NULL,
  repeats INTEGER NOT NULL,
  bots INTEGER NOT NULL
);
INSERT INTO view_outcomes VALUES (1, 0, 0, 0);
