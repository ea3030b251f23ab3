#!/usr/bin/env bash
# Tombstones survive a dump and restore, and don't get in the way of DROP EXTENSION.
set -euo pipefail

createdb upsert_dumped
psql -Xq -d upsert_dumped -v ON_ERROR_STOP=1 <<'SQL'
CREATE SCHEMA etl;
CREATE EXTENSION csvparse SCHEMA etl;
CREATE TABLE target (id int PRIMARY KEY, version int);
CREATE TABLE stage (op text, id int, version int);
INSERT INTO stage VALUES ('D', 7, 9);
CALL etl.create_tombstones('target', version => 'version');
CALL etl.upsert_from_stage('target', 'stage', NULL, 'version', 'op');
UPDATE stage SET op = 'I', version = 8;
SQL

createdb upsert_restored
pg_dump upsert_dumped | psql -Xq -d upsert_restored -v ON_ERROR_STOP=1

psql -Xq -d upsert_restored -v ON_ERROR_STOP=1 <<'SQL'
DO $$
BEGIN
    ASSERT (SELECT stale = 1 FROM etl.apply_stage('target', 'stage', NULL, 'version', 'op'));
    DROP EXTENSION csvparse;
    TRUNCATE target;
    ASSERT (SELECT count(*) = 1 FROM target_tombstones);
END $$;
SQL
