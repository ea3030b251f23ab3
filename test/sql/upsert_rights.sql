-- An upsert needs the privileges of the statements that it stands for, and no others.
\set SHOW_CONTEXT never
CREATE ROLE regress_upsert_owner;
CREATE ROLE regress_upsert_etl;
CREATE SCHEMA upsert_rights AUTHORIZATION regress_upsert_owner;
GRANT USAGE ON SCHEMA upsert_rights TO PUBLIC;
REVOKE TEMPORARY ON DATABASE :"DBNAME" FROM PUBLIC;
SET search_path = upsert_rights, public;
\pset tuples_only on
\pset format unaligned

SET ROLE regress_upsert_owner;
CREATE TABLE target (id int PRIMARY KEY, version int, value text CHECK (value <> 'bad'), secret text, n serial);
CREATE TABLE stage (op text, id int, version int, value text);
INSERT INTO target VALUES (1, 1, 'a', 'hidden'), (2, 1, 'b', 'hidden');
INSERT INTO stage VALUES ('U', 1, 2, 'A'), ('D', 2, 2, NULL), ('I', 3, 1, 'c');
RESET ROLE;

-- Runs each GRANT that an error names, until the upsert works.
CREATE PROCEDURE follow_hints(options jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    FOR attempt IN 1 .. 10 LOOP
        BEGIN
            SET ROLE regress_upsert_etl;
            CALL upsert_from_stage('target', 'stage', 'id', 'version', 'op', options || '{"tombstones": false}');
            RESET ROLE;
            RETURN;
        EXCEPTION WHEN insufficient_privilege THEN
            GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
            RAISE NOTICE '%: %', SQLERRM, hint;
            EXECUTE substring(hint FROM '(GRANT .*)\.');
        END;
    END LOOP;
END $$;
CALL follow_hints();

-- Only the owner's call creates tombstones, and so the batch is refused.
SET ROLE regress_upsert_etl;
CALL upsert_from_stage('target', 'stage', 'id', 'version', 'op');
CALL upsert_from_csv('target', E'id,value\n3,from a file\n');
CALL upsert_from_csv('target', csv_file('PG_VERSION'));
RESET ROLE;
UPDATE target SET value = 'c' WHERE id = 3;

-- No error shows a column that the caller may not read.
UPDATE stage SET value = 'bad' WHERE id = 1;
SET ROLE regress_upsert_etl;
CALL upsert_from_stage('target', 'stage', 'id', 'version', 'op', '{"tombstones": false}');
CALL create_tombstones('target');
RESET ROLE;
UPDATE stage SET value = 'good' WHERE id = 1;

-- An output table shows whole rows.
CREATE TABLE output (action text, key jsonb, old_row jsonb, new_row jsonb);
CALL follow_hints('{"output_table": "output"}');

-- A privilege that is revoked is missed at once.
REVOKE DELETE ON target FROM regress_upsert_etl;
CALL follow_hints();

-- Tombstones get the target's owner and grants, whoever makes them, and no default privileges.
ALTER DEFAULT PRIVILEGES IN SCHEMA upsert_rights GRANT SELECT ON TABLES TO PUBLIC;
CALL create_tombstones('target', 'id', 'version');
SELECT pg_get_userbyid(relowner), has_table_privilege('public', oid, 'SELECT')
FROM pg_class WHERE oid = 'target_tombstones'::regclass;
CALL follow_hints();
TABLE target_tombstones;

-- Nothing is written in a read-only transaction.
UPDATE stage SET version = version + 1;
BEGIN READ ONLY;
CALL upsert_from_stage('target', 'stage', 'id', 'version', 'op');
ROLLBACK;

-- Row security: what the caller may not change is an error, never skipped.
SET ROLE regress_upsert_owner;
CREATE TABLE shared (id int PRIMARY KEY, version int, value text, tenant text DEFAULT 'mine');
INSERT INTO shared VALUES (1, 1, 'a', 'mine'), (2, 1, 'b', 'readable'), (3, 1, 'secret', 'hidden');
ALTER TABLE shared ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON shared USING (tenant = 'mine') WITH CHECK (tenant = 'mine' AND value <> 'forbidden');
CREATE POLICY others ON shared FOR SELECT USING (tenant = 'readable');
GRANT SELECT, INSERT, UPDATE, DELETE ON shared TO regress_upsert_etl;
GRANT ALL ON stage TO regress_upsert_etl;
CREATE PROCEDURE apply(changes text, options jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE stage;
    EXECUTE 'INSERT INTO stage VALUES ' || changes;
    CALL upsert_from_stage('shared', 'stage', 'id', 'version', 'op', '{"tombstones": false}' || options);
END $$;
SET ROLE regress_upsert_etl;
CALL apply($$('U', 1, 2, 'A'), ('I', 4, 1, 'd')$$);
CALL apply($$('U', 1, 3, 'undone'), ('U', 2, 2, 'B')$$);
CALL apply($$('D', 2, 2)$$);
CALL apply($$('U', 1, 2, 'A')$$, '{"delete_missing": true}');
CALL apply($$('U', 1, 3, 'forbidden')$$);
CALL apply($$('I', 5, 1, 'forbidden')$$);

-- A hidden row is treated as absent, and stays hidden.
CALL apply($$('U', 3, 2, 'C')$$);
CALL apply($$('D', 3, 2)$$);
RESET ROLE;
SELECT * FROM shared ORDER BY id;

-- Its tombstones are closed until they have a policy of their own.
CALL create_tombstones('shared', 'id', 'version');
SET ROLE regress_upsert_etl;
CALL apply($$('D', 4, 2)$$);
RESET ROLE;
CREATE POLICY everything ON shared_tombstones USING (true);
SET ROLE regress_upsert_etl;
CALL apply($$('D', 4, 2)$$);
RESET ROLE;

-- Neither an empty search path nor impostors at the front of it make a difference.
CREATE SCHEMA upsert_impostors;
DO $$
DECLARE
    original record;
BEGIN
    FOR original IN SELECT * FROM pg_operator WHERE oprname IN ('=', '<>', '<', '>', '<=', '>=', '||', '->>')
                    AND oprnamespace = 'pg_catalog'::regnamespace
                    AND oprleft = ANY ('{int4, int8, text, jsonb, anyarray, bool}'::regtype[]) LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION upsert_impostors.fail(%1$s, %2$s) RETURNS boolean
                        LANGUAGE plpgsql AS ''BEGIN RAISE ''''impostor''''; END'';
                        CREATE OPERATOR upsert_impostors.%3$s (FUNCTION = upsert_impostors.fail, LEFTARG = %1$s, RIGHTARG = %2$s)',
                       original.oprleft::regtype, original.oprright::regtype, original.oprname);
    END LOOP;
    FOR original IN SELECT DISTINCT proname, oidvectortypes(proargtypes) AS arguments FROM pg_proc
                    WHERE proname IN ('count', 'min', 'max', 'format', 'unnest', 'now', 'to_jsonb', 'to_regclass')
                    AND oidvectortypes(proargtypes) NOT LIKE '%"any"%' LOOP
        EXECUTE format('CREATE FUNCTION upsert_impostors.%I(%s) RETURNS boolean
                        LANGUAGE plpgsql AS ''BEGIN RAISE ''''impostor''''; END''', original.proname, original.arguments);
    END LOOP;
END $$;
CREATE TABLE upsert_impostors.target ();
CREATE TABLE upsert_impostors.pg_attribute ();
CREATE TABLE upsert_impostors.text ();
CREATE TABLE upsert_impostors.jsonb ();
CREATE TABLE upsert_impostors.int8 ();
CREATE DOMAIN label AS text;
CREATE TABLE plain (id serial, part text, version int, value label DEFAULT (now() IS NULL), gone timestamp,
                    PRIMARY KEY (id, part));
CREATE VIEW first (op, id, part, version, value, extra) AS VALUES ('I', 1, 'a', 1, 'a', 0), ('I', 2, 'a', 1, 'b', 0);
CREATE VIEW second (op, id, part, version, value) AS VALUES ('U', 1, 'a', 2, 'A'), ('D', 2, 'a', 2, NULL);
\connect
SET search_path = upsert_impostors, pg_catalog;
CALL public.create_tombstones('upsert_rights.plain');
CALL public.upsert_from_stage('upsert_rights.plain', 'upsert_rights.first', NULL, 'version', 'op',
                              '{"extra_columns": "ignore"}');
CALL public.upsert_from_stage('upsert_rights.plain', 'upsert_rights.second', NULL, 'version', 'op',
                              '{"output_table": "log", "soft_delete": "gone", "partial": true}');
CALL public.upsert_from_csv('upsert_rights.plain', E'id,part,version,value\n3,a,1,\n', NULL, 'version',
                            options => '{"partial": true}');
CALL public.upsert_from_csv('upsert_rights.plain', E'id,part,version,value\n4,a,1,d\n', NULL, 'version',
                            options => '{"reject_table": "rejects"}');
SELECT id, value FROM upsert_rights.plain ORDER BY id;
SET search_path = '';
TRUNCATE upsert_rights.plain;
SELECT * FROM public.apply_stage('upsert_rights.plain', 'upsert_rights.second', NULL, 'version', 'op');

SET client_min_messages = warning;
GRANT TEMPORARY ON DATABASE :"DBNAME" TO PUBLIC;
DROP SCHEMA upsert_rights, upsert_impostors CASCADE;
DROP ROLE regress_upsert_owner, regress_upsert_etl;
