-- Groups of accounts that acted together. Their members are in R2, in the files that `case_changes` names.
CREATE TABLE cases (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  -- The operator's latest verdict, if any.
  verdict TEXT,
  status TEXT NOT NULL,
  first_day TEXT NOT NULL,
  last_day TEXT NOT NULL,
  accounts INTEGER NOT NULL,
  -- JSON arrays: its targets, the signals that count, and the figures of every signal.
  videos TEXT NOT NULL,
  signals TEXT NOT NULL,
  evidence TEXT NOT NULL,
  -- On a day too large to search whole, an account that watches this many targets is a member, listed or not.
  least INTEGER
);
CREATE INDEX cases_by_status ON cases (status);
CREATE INDEX cases_by_last_day ON cases (last_day);

-- Every change to the cases: a verdict, or what one recount found. A writer inserts the revision after the one that it
-- read, so of two writers at once, one fails and reads again.
CREATE TABLE case_changes (
  revision INTEGER PRIMARY KEY,
  changed_ms INTEGER NOT NULL,
  case_id TEXT,
  verdict TEXT,
  note TEXT,
  -- The day that was recounted, and the R2 key of the members of the cases that it changed.
  day TEXT,
  members TEXT
);
CREATE INDEX case_verdicts ON case_changes (case_id) WHERE case_id IS NOT NULL;
