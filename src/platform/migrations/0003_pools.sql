-- A configuration in format 1 marks a deployment whose keys and videos may be in objects from before pools.
INSERT OR IGNORE INTO config SELECT 1, 1, 1, '{}', '[]' FROM deployment_kind WHERE upgraded;
DROP TABLE deployment_kind;

-- One pool's busiest keys of a day, as a JSON array of [key, hits, allowed, denied, shadowed].
-- `instance` is the pool's instance id. Of two deliveries, the higher `revision` stands.
CREATE TABLE top_keys (
  day TEXT NOT NULL,
  instance TEXT NOT NULL,
  revision INTEGER NOT NULL,
  keys TEXT NOT NULL,
  PRIMARY KEY (day, instance)
) WITHOUT ROWID;

-- All the decisions that one pool has counted, as a JSON array of [policy, reason, decisions].
CREATE TABLE decision_totals (
  instance TEXT PRIMARY KEY,
  revision INTEGER NOT NULL,
  decisions TEXT NOT NULL
) WITHOUT ROWID;
