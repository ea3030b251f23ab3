CREATE SCHEMA load_rights;
SET search_path = load_rights, public;
CREATE ROLE regress_loader;
GRANT USAGE ON SCHEMA load_rights TO regress_loader;
CREATE TABLE accounts (id serial PRIMARY KEY, owner text, secret text DEFAULT 'hidden',
                       CHECK (owner <> 'nobody'));

-- Missing rights name their GRANT.
SET ROLE regress_loader;
SELECT * FROM load_csv('accounts', E'owner\nann');
SELECT * FROM parse_csv(csv_file('PG_VERSION'));
SELECT * FROM load_csv('accounts', csv_file('PG_VERSION'));
SELECT * FROM check_csv(NULL::accounts, csv_file('PG_VERSION'));
SELECT * FROM sniff_csv(csv_file('PG_VERSION'));

-- Planning tells nothing of a file either.
CREATE FUNCTION pg_temp.plan(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE 'EXPLAIN ' || query;
END
$$;
SELECT substring(line FROM 'rows=\d+') AS estimate
FROM pg_temp.plan($$SELECT * FROM parse_csv(csv_file('PG_VERSION'))$$) AS line LIMIT 1;

-- Column privileges are enough, and an error shows no value that the caller may not read.
RESET ROLE;
GRANT INSERT (id, owner) ON accounts TO regress_loader;
GRANT USAGE ON SEQUENCE accounts_id_seq TO regress_loader;
SET ROLE regress_loader;
SELECT * FROM load_csv('accounts', E'owner\nann');
SELECT * FROM load_csv('accounts', E'owner,secret\nann,x');
SELECT * FROM load_csv('accounts', E'owner\nnobody');
SELECT * FROM load_csv('accounts', E'id,owner\n5,ann');
\set VERBOSITY sqlstate
SELECT * FROM load_csv('accounts', E'owner\nann', '{"reject_table": "load_rights.rejects"}');
\set VERBOSITY default

-- Row security holds, and a refusal names the line.
RESET ROLE;
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON accounts WITH CHECK (owner = current_user);
SET ROLE regress_loader;
SELECT * FROM load_csv('accounts', E'owner\nregress_loader');
DO $$
DECLARE
    place text;
BEGIN
    PERFORM load_csv('accounts', E'owner\nregress_loader\nann');
EXCEPTION WHEN insufficient_privilege THEN
    GET STACKED DIAGNOSTICS place = PG_EXCEPTION_CONTEXT;
    RAISE NOTICE '%, at %', SQLERRM, substring(place FROM 'CSV line \d+');
END
$$;

-- A kept plan checks EXECUTE and the right to read files at each run.
RESET ROLE;
GRANT pg_read_server_files TO regress_loader;
SET ROLE regress_loader;
PREPARE from_text AS SELECT col1 FROM parse_csv('a');
PREPARE from_file AS SELECT rownum FROM parse_csv(csv_file('PG_VERSION'));
EXECUTE from_text;
EXECUTE from_file;
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION parse_csv(text, text, boolean, jsonb) FROM PUBLIC;
SET ROLE regress_loader;
EXECUTE from_text;
ROLLBACK;
REVOKE pg_read_server_files FROM regress_loader;
SET ROLE regress_loader;
EXECUTE from_file;
RESET ROLE;

-- A read-only transaction may read, and fill only a temporary table.
CREATE TEMP TABLE scratch (a int);
BEGIN READ ONLY;
SELECT * FROM load_csv('scratch', E'a\n1');
SELECT * FROM load_csv('accounts', E'owner\nann');
ROLLBACK;

-- Neither an empty search_path nor names that shadow the catalog's play a part.
CREATE VIEW scratch_view AS SELECT owner FROM accounts;
CREATE DOMAIN text AS int;
CREATE FUNCTION at_line(bigint) RETURNS boolean LANGUAGE sql RETURN false;
CREATE TABLE csv_rows (value1 pg_catalog.text, line bigint);
SET search_path = load_rights, pg_catalog;
SELECT * FROM public.load_csv('scratch_view', E'owner\nbo\nnobody', '{"reject_table": "rejects"}');
SET search_path = '';
SELECT * FROM public.load_csv('load_rights.scratch_view', E'owner\ncy');
SELECT public.parse_csv_json('{"csvData": "a"}') -> 'rowCount' AS row_count;
SELECT owner FROM load_rights.accounts ORDER BY id;

SET client_min_messages = warning;
DROP SCHEMA load_rights CASCADE;
DROP OWNED BY regress_loader;
DROP ROLE regress_loader;
