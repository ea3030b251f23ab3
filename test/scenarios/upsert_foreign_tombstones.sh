#!/usr/bin/env bash
# The deletes of a foreign table are remembered in a local one, whether or not that was asked for.
set -euo pipefail

createdb upsert_foreign_tombstones
psql -Xq -d upsert_foreign_tombstones -v ON_ERROR_STOP=1 <<'SQL'
CREATE EXTENSION csvparse;
CREATE EXTENSION postgres_fdw;
CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
OPTIONS (host :'HOST', port :'PORT', dbname :'DBNAME');
CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;

CREATE TABLE one (id int PRIMARY KEY, version int);
CREATE TABLE other (LIKE one INCLUDING ALL);
CREATE FOREIGN TABLE unasked (id int, version int) SERVER loopback OPTIONS (table_name 'one');
CREATE FOREIGN TABLE asked (id int, version int) SERVER loopback OPTIONS (table_name 'other');
CALL create_tombstones('asked', 'id', 'version');

DO $$
DECLARE
    target regclass;
BEGIN
    FOREACH target IN ARRAY '{unasked, asked}'::regclass[] LOOP
        CALL upsert_from_csv(target, E'op,id,version\nI,1,1\nI,2,1\n', 'id', 'version', 'op');
        CALL upsert_from_csv(target, E'op,id,version\nD,1,3\nD,2,3\n', 'id', 'version', 'op');
        CALL upsert_from_csv(target, E'op,id,version\nU,1,2\nU,2,4\n', 'id', 'version', 'op');
    END LOOP;
    ASSERT ARRAY(SELECT t::text FROM unasked AS t) = '{"(2,4)"}';
    ASSERT ARRAY(SELECT t::text FROM asked AS t) = '{"(2,4)"}';
END $$;
SQL
