\set SHOW_CONTEXT never
CREATE SCHEMA bulk_rights;
CREATE SCHEMA bulk_private;
SET search_path = bulk_rights, public;
CREATE ROLE regress_bulk_user;
GRANT USAGE ON SCHEMA bulk_rights TO regress_bulk_user;

CREATE TABLE people (id int, name text, salary int);
INSERT INTO people VALUES (1, 'Ann', 7001), (2, 'Bo', 7002);
CREATE TABLE sink (id int, name text UNIQUE, secret text DEFAULT 'hidden');
CREATE TYPE person AS (id int, name text);
CREATE PROCEDURE show(people person[]) LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% as % under "%"', people, current_setting('role'), current_setting('search_path');
END
$$;
CREATE PROCEDURE keep(people person[]) LANGUAGE sql AS 'INSERT INTO bulk_rights.sink SELECT * FROM unnest(people)';
CREATE PROCEDURE bulk_private.keep(people person[]) LANGUAGE sql AS 'SELECT';
REVOKE EXECUTE ON PROCEDURE show FROM PUBLIC;

-- Each missing right is named, before any work.
SET ROLE regress_bulk_user;
CALL bulk_write('people', 'show', options => '{"before": "SELECT 1 / 0"}');
\echo :LAST_ERROR_SQLSTATE
CALL bulk_write('people', 'keep', options => '{"before": "SELECT 1 / 0"}');
CALL bulk_write('people', 'bulk_private.keep');
CALL bulk_write('SELECT id, name FROM people', 'keep');
CALL bulk_write_csv(csv_file('people.csv'), 'keep', options => '{"before": "SELECT 1 / 0"}');
RESET ROLE;

-- Only the columns that are sent need to be readable, and the procedure runs as the caller.
GRANT EXECUTE ON PROCEDURE show TO regress_bulk_user;
GRANT SELECT (id, name) ON people TO regress_bulk_user;
SET ROLE regress_bulk_user;
CALL bulk_write('people', 'show');
CALL bulk_write('people', 'show', options => '{"columns": {"id": null, "salary": "id"}}');
CALL bulk_write('people', 'keep', options => '{"columns": {"salary": null}}');
CALL bulk_write('SELECT id, name FROM people', 'show', options => '{"after": "DELETE FROM people"}');
RESET ROLE;

-- Row security applies to the source.
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
CREATE POLICY second ON people USING (id = 2);
SET ROLE regress_bulk_user;
CALL bulk_write('SELECT id, name FROM people', 'show');
RESET ROLE;

-- A table serves as a type without any right on it. Its identity sequence does not.
CREATE TABLE badge (no int GENERATED ALWAYS AS IDENTITY, id int CHECK (id < 3), code text DEFAULT 'hidden');
CREATE PROCEDURE count_badges(badges badge[]) LANGUAGE sql AS 'SELECT';
SET ROLE regress_bulk_user;
CALL bulk_write('SELECT 1 AS no, 1 AS id', 'count_badges');
CALL bulk_write('SELECT 1 AS no, 3 AS id', 'count_badges');
CALL bulk_write('SELECT 1 AS id', 'count_badges');
RESET ROLE;
GRANT INSERT ON badge TO regress_bulk_user;
SET ROLE regress_bulk_user;
CALL bulk_write('SELECT 1 AS id', 'count_badges');

-- A table sink needs INSERT on the columns that it fills, and obeys their policies.
CALL copy_activity('{}', 'SELECT id, name FROM people', '{"table": "sink"}');
RESET ROLE;
GRANT INSERT (id, name) ON sink TO regress_bulk_user;
ALTER TABLE sink ENABLE ROW LEVEL SECURITY;
CREATE POLICY small ON sink WITH CHECK (id < 10);
SET ROLE regress_bulk_user;
CALL copy_activity('{}', 'SELECT id, name FROM people', '{"table": "sink"}');
CALL copy_activity('{}', 'SELECT id, name FROM people', '{"table": "sink"}');
CALL copy_activity('{}', 'SELECT 10 AS id', '{"table": "sink"}');
RESET ROLE;

-- A read-only transaction stays one, and any other is writable again afterwards.
BEGIN READ ONLY;
CALL bulk_write('SELECT id, name FROM people LIMIT 1', 'show');
CALL bulk_write('SELECT id, name FROM people LIMIT 1', 'keep');
ROLLBACK;
BEGIN;
SAVEPOINT s;
CALL bulk_write('SELECT 1 / (id - 2) AS id, name FROM people', 'show');
ROLLBACK TO s;
SHOW transaction_read_only;
ROLLBACK;

-- Nothing depends on search_path, not even with same-named objects ahead of pg_catalog.
CREATE SCHEMA bulk_decoys;
CREATE FUNCTION bulk_decoys.trap() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'decoy called'; END $$;
CREATE FUNCTION bulk_decoys.unnest(sink[]) RETURNS boolean LANGUAGE sql AS 'SELECT bulk_decoys.trap()';
CREATE FUNCTION bulk_decoys.current_schemas(boolean) RETURNS boolean LANGUAGE sql AS 'SELECT bulk_decoys.trap()';
CREATE FUNCTION bulk_decoys.array_remove(text[], text) RETURNS boolean LANGUAGE sql AS 'SELECT bulk_decoys.trap()';
CREATE FUNCTION bulk_decoys.greater(bigint, int) RETURNS boolean LANGUAGE sql AS 'SELECT bulk_decoys.trap()';
CREATE OPERATOR bulk_decoys.> (LEFTARG = bigint, RIGHTARG = int, FUNCTION = bulk_decoys.greater);
CREATE TABLE bulk_decoys.pg_proc ();
CREATE TABLE bulk_decoys.pg_class ();
CREATE TABLE bulk_decoys.text ();
CREATE TABLE bulk_decoys.jsonb ();
CREATE TABLE bulk_decoys.regclass ();
CREATE PROCEDURE count_sink(batch sink[]) LANGUAGE sql AS 'SELECT';
TRUNCATE sink;

\c
\set SHOW_CONTEXT never
SET search_path = bulk_decoys, pg_catalog;
CALL public.bulk_write('bulk_rights.people', 'bulk_rights.count_sink', options => '{"extra_columns": "ignore"}');
CALL public.copy_activity('{"sqlWriterStoredProcedureName": "bulk_rights.show", "writeBatchSize": 5}',
                          'SELECT id, name FROM bulk_rights.people');
CALL public.copy_activity('{}', 'SELECT id, name FROM bulk_rights.people', '{"tableName": "bulk_rights.sink"}');
CALL public.bulk_write_csv(E'id,name\n1,Ann', 'bulk_rights.count_sink');
CALL public.bulk_insert('bulk_rights.sink', '3\011Cy\011\012'::bytea);
SET search_path = '';
CALL public.bulk_write('SELECT id, name FROM bulk_rights.people', 'bulk_rights.show');
CALL public.bulk_write('people', 'bulk_rights.show');

-- Names stay names.
SET search_path = bulk_rights, public;
CREATE TABLE "o'; %s ""x""" ("a%1$s" int PRIMARY KEY, "b'; --" text DEFAULT '%I''');
CREATE VIEW "v]; %L" AS SELECT 1 AS "a%1$s";
CREATE PROCEDURE "p'(%);"(skipped int = 0, "r%;" "o'; %s ""x"""[] = NULL) LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '%', "r%;";
END
$$;
CALL bulk_write('[v]]; %L]', $$"p'(%);"$$);
CALL copy_activity('{}', '"v]; %L"', $${"table": "o'; %s \"x\""}$$);
TABLE "o'; %s ""x""";

SET client_min_messages = warning;
DROP SCHEMA bulk_rights, bulk_private, bulk_decoys CASCADE;
DROP ROLE regress_bulk_user;
