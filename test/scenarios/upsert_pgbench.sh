#!/usr/bin/env bash
# Eight writers send overlapping batches of one feed in random order, beside an ordinary UPDATE.
# The table must end as the feed says, with no update lost and no deadlock.
set -euo pipefail

createdb upsert_pgbench
export PGDATABASE=upsert_pgbench PGOPTIONS='-c synchronous_commit=off'

psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
CREATE EXTENSION csvparse;
SELECT setseed(0.8) \gset

-- Keys below 20 are never deleted, so that their visits can be counted.
CREATE TABLE feed AS
SELECT version % 320 AS batch, CASE WHEN id >= 20 AND random() < 0.3 THEN 'D' ELSE 'U' END AS op,
       id, version, md5(version::text) AS value
FROM (SELECT floor(random() * 200)::int, generate_series(1, 8000)) AS drawn (id, version);
CREATE INDEX ON feed (batch);
CREATE VIEW stage AS
SELECT op, id, version, value FROM feed WHERE batch = current_setting('test.batch')::int;

CREATE TABLE keyed (id int PRIMARY KEY, version int, value text, visits int DEFAULT 0);
CREATE TABLE parted (LIKE keyed INCLUDING DEFAULTS) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO keyed SELECT generate_series(0, 19);
INSERT INTO parted TABLE keyed;
CALL create_tombstones('keyed', 'id', 'version');
CALL create_tombstones('parted', 'id', 'version');
CREATE SEQUENCE turns;
SQL

cat >"$SCRATCH/upsert_writer.sql" <<'SQL'
\set id random(0, 19)
SET client_min_messages = warning;
SELECT set_config('test.batch', (nextval('turns') * 77 % 320)::text, false);
CALL upsert_from_stage('keyed', 'stage', 'id', 'version', 'op');
UPDATE keyed SET visits = visits + 1 WHERE id = :id;
CALL upsert_from_stage('parted', 'stage', 'id', 'version', 'op');
UPDATE parted SET visits = visits + 1 WHERE id = :id;
SQL

# Every batch is sent twice.
pgbench -n -c 8 -j 2 -t 80 --random-seed=8 -f "$SCRATCH/upsert_writer.sql" | tee "$SCRATCH/pgbench.log"
grep -q 'actually processed: 640/640' "$SCRATCH/pgbench.log"

psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
DO $$
DECLARE
    model text := (SELECT string_agg((id, version, value)::text, ' ' ORDER BY id)
                   FROM (SELECT DISTINCT ON (id) * FROM feed ORDER BY id, version DESC) AS newest
                   WHERE op <> 'D');
BEGIN
    ASSERT model = (SELECT string_agg((id, version, value)::text, ' ' ORDER BY id) FROM keyed);
    ASSERT model = (SELECT string_agg((id, version, value)::text, ' ' ORDER BY id) FROM parted);
    ASSERT (SELECT sum(visits) FROM keyed WHERE id < 20) = 640;
    ASSERT (SELECT sum(visits) FROM parted WHERE id < 20) = 640;
END $$;
SQL
