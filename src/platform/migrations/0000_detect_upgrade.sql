-- Tells an upgraded deployment from a new one. Migrations that have not run are applied in the order of their
-- numbers, so this one finds the table `config` only where an earlier release has made it. 0003 reads the answer.
CREATE TABLE deployment_kind (upgraded INTEGER NOT NULL);
INSERT INTO deployment_kind SELECT COUNT(*) FROM sqlite_master WHERE type = 'table' AND name = 'config';
