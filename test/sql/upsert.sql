-- The rules of a staged upsert. A change is written (operation, key, version, value).
\set SHOW_CONTEXT never
CREATE SCHEMA upsert;
SET search_path = upsert, public;

CREATE TABLE target (id int PRIMARY KEY, version int, value text);
CREATE TABLE stage (op text, id int, version int, value text);
CREATE VIEW contents AS SELECT string_agg(t::text, ' ' ORDER BY id) AS contents FROM target AS t;
CREATE PROCEDURE apply(changes text, options jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE stage;
    EXECUTE 'INSERT INTO stage VALUES ' || changes;
    CALL upsert_from_stage('target', 'stage', version => 'version', dml_indicator => 'op', options => options);
END $$;
\pset tuples_only on
\pset format unaligned

-- An empty stage.
SELECT * FROM apply_stage('target', 'stage', 'id', 'version', 'op');

-- The highest version wins, wherever it stands, and insert and update are the same request.
CALL apply($$('U', 7, 2, 'b'), ('U', 7, 1, 'a')$$);
CALL apply($$('I', 7, 3, 'c')$$);
TABLE contents;

-- A key that comes and goes within a batch is never inserted.
TRUNCATE target;
CALL apply($$('I', 7, 1, 'a'), ('D', 7, 2, NULL), ('I', 8, 1, 'a'), ('U', 8, 2, 'b')$$);
TABLE contents;

-- Running it again writes nothing.
SELECT ctid AS before FROM target \gset
SELECT (apply_stage('target', 'stage', 'id', 'version', 'op')).*;
SELECT ctid = :'before' FROM target;

-- A late batch neither overwrites nor deletes.
CALL apply($$('U', 7, 5, 'new')$$);
CALL apply($$('U', 7, 3, 'old')$$);
CALL apply($$('D', 7, 4, NULL)$$);
TABLE contents;

-- Nor does it bring a deleted row back.
CALL apply($$('I', 6, 1, 'a'), ('I', 9, 1, 'a')$$);
CALL apply($$('D', 6, 3, NULL)$$);
CALL apply($$('U', 6, 2, 'back')$$);

-- An equal version is applied, and there a delete beats any number of upserts.
CALL apply($$('U', 7, 5, 'again'), ('U', 8, 2, 'x'), ('D', 8, 2, NULL), ('U', 8, 2, 'y')$$);
TABLE contents;

-- A NULL version in the target is lowest.
UPDATE target SET version = NULL WHERE id = 9;
CALL apply($$('U', 9, -1, 'any')$$);

-- Exact duplicates are harmless, and so is a tie that a later change overrides.
CALL apply($$('U', 1, 1, 'a'), ('I', 1, 1, 'a'), ('U', 2, 1, 'a'), ('U', 2, 1, 'b'), ('U', 2, 2, 'c')$$);

-- Indicators are letters or words, in any case.
CALL apply($$('insert', 3, 1, 'a'), (' Update ', 1, 2, 'b'), ('DELETE', 2, 3, NULL), ('d', 9, 1, NULL)$$);
TABLE contents;

-- A bad stage names the key, and changes nothing.
CALL apply($$('U', 4, 1, 'good'), ('U', NULL, 1, 'a')$$);
\echo :SQLSTATE
CALL apply($$('U', 4, 1, 'good'), ('D', 5, NULL, 'a')$$);
\echo :SQLSTATE
CALL apply($$('U', 4, 1, 'good'), ('Z', 5, 1, 'a')$$);
\echo :SQLSTATE
CALL apply($$('U', 4, 1, 'good'), (NULL, 5, 1, 'a')$$);
CALL apply($$('U', 5, 1, 'a'), ('U', 4, 1, 'good'), ('U', 5, 1, 'b')$$);
\echo :SQLSTATE
TABLE contents;

-- A second version column settles a tie.
CREATE TABLE events (id int PRIMARY KEY, at time, seq int, value text);
CREATE VIEW event_stage (id, at, seq, value) AS
VALUES (7, time '10:00', 2, 'b'), (7, '10:00', 1, 'a'), (7, '09:00', 3, 'c');
CALL upsert_from_stage('events', 'event_stage', version => 'at');
CALL upsert_from_stage('events', 'event_stage', version => 'at, seq');
TABLE events;

-- With no version, a change always applies, and two of one key must agree.
CALL apply($$('U', 7, 9, 'nine')$$);
UPDATE stage SET version = 1, value = 'one';
CALL upsert_from_stage('target', 'stage', dml_indicator => 'op');
INSERT INTO stage VALUES ('U', 7, 2, 'two');
CALL upsert_from_stage('target', 'stage', dml_indicator => 'op');
TABLE contents;

-- A composite key, with no index.
CREATE TABLE regional (region text, id int, value text);
CREATE TABLE regional_stage (LIKE regional);
INSERT INTO regional VALUES ('eu', 1, 'a'), ('us', 1, 'b'), ('us', 2, 'c'), ('us', 2, 'twin');
INSERT INTO regional_stage VALUES ('us', 1, 'B'), ('eu', 2, 'new');
CALL upsert_from_stage('regional', 'regional_stage');
CALL upsert_from_stage('regional', 'regional_stage', 'region, id');
INSERT INTO regional_stage VALUES ('eu', NULL, 'x');
CALL upsert_from_stage('regional', 'regional_stage', 'region, id');
UPDATE regional_stage SET region = 'us', id = 2 WHERE id IS NULL;
CALL upsert_from_stage('regional', 'regional_stage', 'region, id');
\echo :SQLSTATE
SELECT * FROM regional ORDER BY 1, 2, 3;

-- An empty key appends every row, and can't delete.
TRUNCATE regional;
INSERT INTO regional_stage TABLE regional_stage;
CALL upsert_from_stage('regional', 'regional_stage', '');
UPDATE stage SET op = 'D' WHERE version = 2;
CALL upsert_from_stage('target', 'stage', '', dml_indicator => 'op');

-- The long form, as its first users call it: no key or index, a varchar version, columns in
-- another order, and text where the target has a number.
CREATE TABLE dim (dim_id int, dim_version varchar(10), name text, amount int);
CREATE TABLE dim_stage (amount varchar(10), dml char(1), name text, stage_version varchar(10), stage_id int);
INSERT INTO dim VALUES (1, '1', 'one', 1), (2, '9', 'two', 2), (3, '1', 'three', 3), (4, '1', 'four', 4);
INSERT INTO dim_stage VALUES ('10', 'U', 'updated', '2', 1), ('21', 'U', 'twice', '11', 2),
    ('20', 'U', 'once', '10', 2), ('n/a', 'D', NULL, '2', 3), ('40', 'I', 'replaced', '1', 4);
CALL upsert_from_stage('dim', 'dim_id', 'dim_version', 'dim_stage', 'stage_id', 'stage_version', 'dml');
SELECT * FROM dim ORDER BY 1;

-- Its workarounds: X for no indicator, and the key for no version.
DELETE FROM dim_stage WHERE stage_id <> 1;
UPDATE dim_stage SET dml = 'D', name = 'not deleted', stage_version = '0';
CALL upsert_from_stage('dim', 'dim_id', 'dim_id', 'dim_stage', 'stage_id', 'stage_id', 'X',
                       '{"extra_columns": "ignore"}');
SELECT * FROM dim WHERE dim_id = 1;
ALTER TABLE dim_stage RENAME dml TO x;
CALL upsert_from_stage('dim', 'dim_id', 'dim_id', 'dim_stage', 'stage_id', 'stage_id', 'X',
                       '{"extra_columns": "ignore"}');

-- Bad arguments.
CALL upsert_from_stage(NULL, 'stage');
CALL upsert_from_stage('target', NULL);
CALL upsert_from_stage('target_pkey', 'stage');
CALL upsert_from_stage('target', 'stage', 'key');
CALL upsert_from_stage('target', 'stage', version => 'verison', dml_indicator => 'op');
CALL upsert_from_stage('target', 'stage', dml_indicator => 'action');
CALL upsert_from_stage('target', 'stage', dml_indicator => 'op, value');
CALL upsert_from_stage('target', 'id', NULL, 'stage', 'id, version', NULL, 'op');
CALL upsert_from_stage('target', 'stage', options => '{"on_ties": "last"}');

SET client_min_messages = warning;
DROP SCHEMA upsert CASCADE;
