-- diff_stage and diff_csv.
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned
CREATE SCHEMA warehouse_diff;
SET search_path = warehouse_diff, public;

CREATE TABLE t (id int PRIMARY KEY, v int, n int CHECK (n > 0), note text DEFAULT 'new', serial_no serial,
                twice int GENERATED ALWAYS AS (2 * n) STORED);
INSERT INTO t VALUES (1, 1, 1, 'old'), (2, 1, 2, 'old'), (3, 1, 3, 'old');
CREATE TABLE stage (op, id, v, n) AS VALUES ('U', 1, 2, 5), ('D', 2, 2, NULL), ('U', 3, 1, 3), ('I', 4, 1, 4);
CREATE ROLE regress_warehouse_reader;
GRANT USAGE ON SCHEMA warehouse_diff TO regress_warehouse_reader;
GRANT SELECT ON t, stage TO regress_warehouse_reader;

-- It only reads. A value that a sequence would give is left out.
BEGIN READ ONLY;
SET LOCAL ROLE regress_warehouse_reader;
SELECT * FROM diff_stage('t', 'stage', NULL, 'v', 'op', '{"output_table": "log"}');
SELECT DISTINCT locktype, mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype <> 'virtualxid';
SELECT to_regclass('t_tombstones'), to_regclass('log'), pg_current_xact_id_if_assigned();
COMMIT;

-- No rows means that table and file agree, and max_missing plays no part.
SELECT count(*) FROM diff_csv('t', E'id,v,n\n1,1,1\n2,1,2\n3,1,3', options => '{"delete_missing": true}');
SELECT action, key FROM diff_csv('t', E'id,v,n\n1,1,1'::bytea, options => '{"delete_missing": true, "max_missing": 0}');

-- A row that the table would refuse is an error, or else gives way to its key's next best.
SELECT * FROM diff_csv('t', E'id,v,n\n1,3,0\n1,2,7', version => 'v');
SELECT action, new_row -> 'n'
FROM diff_csv('t', E'id,v,n\n1,3,0\n1,2,7', version => 'v', options => '{"reject_table": "rejects"}');
SELECT to_regclass('rejects');
SELECT * FROM diff_csv('t', E'id,other\n1,3', options => '{"extra_columns": "add"}');

-- Partitions are only read too, and each row is checked by the one that an upsert would put it in.
CREATE TABLE parted (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF parted (CHECK (n <> 1)) FOR VALUES FROM (0) TO (10);
CREATE TABLE high (n int, id int NOT NULL) PARTITION BY HASH (id);
CREATE TABLE high0 PARTITION OF high (CHECK (n <> 2)) FOR VALUES WITH (MODULUS 4, REMAINDER 0);
CREATE TABLE high1 PARTITION OF high (CHECK (n <> 3)) FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE parted ATTACH PARTITION high FOR VALUES FROM (20) TO (MAXVALUE);
CREATE TABLE listed (id int, n int) PARTITION BY LIST ((nullif(id % 5, 4)));
CREATE TABLE listed0 PARTITION OF listed (CHECK (n <> 0)) FOR VALUES IN (0, NULL);
CREATE TABLE listed1 PARTITION OF listed FOR VALUES IN (1) PARTITION BY RANGE (id);
CREATE TABLE listed2 PARTITION OF listed (CHECK (n <> 2)) DEFAULT;
CREATE VIEW numbers AS SELECT id, id % 4 AS n FROM generate_series(-3, 100) AS id;
SET client_min_messages = error;
BEGIN;
CREATE TABLE forecast AS
SELECT target, new_row FROM unnest('{parted, high, listed}'::regclass[]) AS target,
       diff_stage(target, 'numbers', 'id', options => '{"reject_table": "rejects"}');
SELECT DISTINCT mode FROM pg_locks
WHERE pid = pg_backend_pid() AND relation::regclass::text ~ '^(parted|low|high|listed)';
COMMIT;
SELECT target, count(*), count(*) = (SELECT inserted + unchanged FROM apply_stage(target, 'numbers', 'id', options => '{"reject_table": "rejects"}'))
FROM forecast GROUP BY 1 ORDER BY 1;
SELECT new_row FROM forecast WHERE target = 'parted'::regclass EXCEPT SELECT to_jsonb(parted) FROM parted;
SELECT new_row FROM forecast WHERE target = 'listed'::regclass EXCEPT SELECT to_jsonb(listed) FROM listed;
SELECT * FROM diff_csv('parted', E'id,n\n15,1');
RESET client_min_messages;

REVOKE SELECT ON t FROM regress_warehouse_reader;
GRANT SELECT (id, v, n) ON t TO regress_warehouse_reader;
SET ROLE regress_warehouse_reader;
SELECT * FROM diff_stage('t', 'stage', NULL, 'v', 'op');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA warehouse_diff CASCADE;
DROP ROLE regress_warehouse_reader;
