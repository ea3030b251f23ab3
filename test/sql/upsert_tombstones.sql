-- Remembered deletes. upsert_model.sql shows that they make the order of batches irrelevant.
\set SHOW_CONTEXT never
CREATE SCHEMA upsert_tombstones;
SET search_path = upsert_tombstones, public;
CREATE TABLE target (id int PRIMARY KEY, version int, value text);
CREATE PROCEDURE apply(changes text, target text DEFAULT 'target', options jsonb DEFAULT '{}')
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE OR REPLACE VIEW stage (op, id, version) AS VALUES ' || changes;
    CALL upsert_from_stage(target::regclass, 'stage', 'id', 'version', 'op', options);
END $$;
\pset tuples_only on
\pset format unaligned

-- Only a higher version brings a key back, even one that the target never had.
CALL create_tombstones('target', version => 'version');
CALL apply($$('D', 7, 9)$$);
CALL apply($$('I', 7, 8), ('I', 1, 1)$$);
CALL apply($$('I', 7, 9)$$);
CALL apply($$('D', 7, 5)$$);
TABLE target_tombstones;
CALL apply($$('I', 7, 10)$$);
CALL apply($$('D', 7, 11)$$);
TABLE target_tombstones;

-- Under on_tie the later change wins, in a later batch too.
CALL apply($$('D', 3, 5)$$);
CALL apply($$('I', 3, 5)$$, options => '{"on_tie": "last"}');
CALL apply($$('D', 3, 5)$$, options => '{"on_tie": "last"}');

-- A row that a snapshot lacks is remembered at the version that it had.
CALL apply($$('I', 2, 1)$$, options => '{"delete_missing": true}');
SELECT * FROM target_tombstones ORDER BY id;

-- Every call must go by the same key and version.
CALL upsert_from_stage('target', 'stage', dml_indicator => 'op');
CALL apply($$('D', 2, 2)$$, options => '{"target_version": false}');
CALL upsert_from_stage('target', 'stage', '', dml_indicator => 'op');
CALL create_tombstones('target', version => 'value');
ALTER TABLE target ALTER version TYPE bigint;
CALL apply($$('D', 2, 2)$$);
ALTER TABLE target_tombstones ALTER version TYPE bigint;

-- The hint for a changed type keeps the collation, and following it is enough.
CREATE TABLE coded (code varchar(3) COLLATE "C" PRIMARY KEY, version int);
CALL create_tombstones('coded', version => 'version');
ALTER TABLE coded ALTER code TYPE varchar(5) COLLATE "C";
CALL upsert_from_csv('coded', E'code,version\nabcde,1\n', version => 'version');
ALTER TABLE upsert_tombstones.coded_tombstones ALTER code TYPE character varying(5) COLLATE "C";
CALL upsert_from_csv('coded', E'code,version\nabcde,1\n', version => 'version');

-- Calling it again keeps what is remembered, and so does renaming either table.
CALL create_tombstones('target', 'id', 'version');
ALTER TABLE target RENAME TO renamed;
ALTER TABLE target_tombstones RENAME TO graves;
CALL apply($$('I', 7, 8)$$, 'renamed');
ALTER TABLE renamed RENAME TO target;
ALTER TABLE graves RENAME TO target_tombstones;

-- A rewrite forgets nothing. A truncate does, unless it is rolled back.
VACUUM FULL target;
BEGIN;
TRUNCATE target, target_tombstones;
ROLLBACK;
CALL apply($$('I', 7, 8)$$);
TRUNCATE target;
CALL apply($$('I', 7, 8), ('D', 8, 5)$$);

-- So does recreating the target. With no version named, each call's is used.
DROP TABLE target;
CREATE TABLE target (id int PRIMARY KEY, version int, document json);
CALL apply($$('I', 8, 1)$$);
CALL create_tombstones('target');
SELECT count(*) FROM target_tombstones;
CALL apply($$('D', 8, 2)$$);
CALL apply($$('I', 8, 1)$$);

-- Dropping the tombstones turns them off.
DROP TABLE target_tombstones CASCADE;
CALL apply($$('I', 8, 1)$$);

-- No other table is taken for them, not even under a name of 63 bytes.
CREATE TABLE target_tombstones (precious text);
CALL create_tombstones('target');
\set long a_name_that_is_exactly_as_long_as_postgresql_allows_a_name_to_b
CREATE TABLE :long (LIKE target INCLUDING ALL);
CREATE TABLE a_name_that_is_exactly_as_long_as_postgresql_allows_a_name_to_c (LIKE target INCLUDING ALL);
CALL create_tombstones(:'long');
CALL create_tombstones('a_name_that_is_exactly_as_long_as_postgresql_allows_a_name_to_c');
CALL apply($$('D', 1, 2)$$, :'long');
CALL apply($$('I', 1, 1)$$, :'long');
CALL apply($$('I', 1, 1)$$, 'a_name_that_is_exactly_as_long_as_postgresql_allows_a_name_to_c');

CALL create_tombstones('target', '');
CALL create_tombstones('target', 'id', 'id');

SET client_min_messages = warning;
DROP SCHEMA upsert_tombstones CASCADE;
