-- Deletes that depend on how a feed is spelled, split or addressed.
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned
CREATE SCHEMA warehouse_deletes;
SET search_path = warehouse_deletes, public;
CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF t DEFAULT;
CREATE PROCEDURE feed(t regclass, records text, options jsonb = '{}') LANGUAGE sql AS $$
    CALL upsert_from_csv(t, replace('op,id,v ' || records, ' ', E'\n'), 'id', 'v', 'op', options)
$$;

-- A stage's indicator is read under "null".
CREATE VIEW stage (deleted, id, v) AS VALUES ('n/a', 1, 1);
CALL upsert_from_stage('t', 'stage', NULL, 'v', 'deleted', '{"operations": {"delete": ["*"]}, "null": "n/a"}');

-- The row that makes a tie ambiguous may be the batch's own.
CALL feed('t', 'INSERT,5,1 DELETE,5,2 INSERT,5,2');

-- A partition and a view go by their table's tombstones.
CALL feed('t', 'D,7,3');
CALL feed('part', 'U,7,2');
CREATE VIEW renamed (key, version) AS TABLE t;
CALL upsert_from_csv('renamed', E'key,version\n7,2', 'key', 'version');

-- A row may come back in the next snapshot, since nobody asked for these tombstones.
CALL feed('t', 'I,2,1', '{"delete_missing": true}');
CALL feed('t', 'I,1,1 I,2,1', '{"delete_missing": true}');

-- X names no indicator, so the stage's own is not passed over.
CALL upsert_from_csv('t', E'op,id,v\nD,1,2', NULL, 'v', 'X');

SET client_min_messages = warning;
DROP SCHEMA warehouse_deletes CASCADE;
