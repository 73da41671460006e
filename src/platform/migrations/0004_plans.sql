-- The zone and billing day of the assignments that have one. Like `assignments`, it is a listable copy that no
-- decision reads. It is a table of its own because release 0.1 inserts into `assignments` without naming columns.
CREATE TABLE assignment_calendars (
  key TEXT PRIMARY KEY,
  time_zone TEXT,
  billing_day INTEGER
) WITHOUT ROWID;
