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

REVOKE SELECT ON t FROM regress_warehouse_reader;
GRANT SELECT (id, v, n) ON t TO regress_warehouse_reader;
SET ROLE regress_warehouse_reader;
SELECT * FROM diff_stage('t', 'stage', NULL, 'v', 'op');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA warehouse_diff CASCADE;
DROP ROLE regress_warehouse_reader;
