-- The latest revisions of the configuration, from format 2 on. Format 1 stays in the table `config`, because the
-- release that reads it refuses any setting that it does not know, and it runs for some minutes after a deploy.
CREATE TABLE config_revisions (
  revision INTEGER PRIMARY KEY,
  format INTEGER NOT NULL,
  document TEXT NOT NULL,
  former_stripes TEXT NOT NULL,
  layout TEXT
);

-- That release cannot see the revisions above, so its edit would undo them. It answers 503, and the caller retries.
CREATE TRIGGER config_superseded BEFORE INSERT ON config WHEN EXISTS (SELECT 1 FROM config_revisions)
BEGIN
  SELECT RAISE(ABORT, 'A later version of Tallygate has saved the configuration');
END;

-- Changes made under /admin. A row is written before its change, and `confirmed` once that has succeeded.
-- `about` is a JSON object that says what was changed.
CREATE TABLE changes (
  id INTEGER PRIMARY KEY,
  at_ms INTEGER NOT NULL,
  action TEXT NOT NULL,
  path TEXT NOT NULL,
  actor TEXT,
  confirmed INTEGER NOT NULL DEFAULT 0,
  about TEXT NOT NULL
);

-- Lets the health check find the plans in use without reading every assignment.
CREATE INDEX IF NOT EXISTS assignments_by_policy ON assignments (policy);
