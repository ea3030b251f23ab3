#!/usr/bin/env bash
# A diff runs on a standby, and a foreign table takes a history and the reload of a group.
set -euo pipefail
source test/server.sh

sql() {
    psql -XqAt -v ON_ERROR_STOP=1 -p "$@"
}

trap 'for name in diff_standby diff_primary; do server_remove "$name"; done' EXIT

server_start diff_primary 5480 'fsync = off'
sql 5480 <<'SQL'
CREATE EXTENSION IF NOT EXISTS csvparse;
CREATE TABLE parted (id int PRIMARY KEY, v int CHECK (v > 0)) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT n, 1 FROM generate_series(1, 5000) AS n;
CALL create_tombstones('parted', version => 'v');
CREATE TABLE stage AS SELECT n AS id, 1 + (n = 7)::int AS v FROM generate_series(2, 5001) AS n;
ANALYZE;

CREATE EXTENSION postgres_fdw;
CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
OPTIONS (host :'HOST', port :'PORT', dbname :'DBNAME');
CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
CREATE TABLE facts (a int, b int, value int);
INSERT INTO facts VALUES (1, 1, 0), (1, 1, 0), (1, 2, 0), (2, 1, 0), (2, 2, 0);
CREATE FOREIGN TABLE far_facts (a int, b int, value int) SERVER loopback OPTIONS (table_name 'facts');
CREATE TABLE dim (id int, value int, since int, until int);
CREATE UNIQUE INDEX ON dim (id) WHERE until IS NULL;
CREATE FOREIGN TABLE far_dim (id int, value int, since int, until int)
SERVER loopback OPTIONS (table_name 'dim');

\set history '{"history": {"from": "since", "to": "until"}}'
CALL upsert_from_csv('far_facts', E'a,b,value\n1,1,5\n2,2,6\n', '', options => '{"replace_by": "a, b"}');
CALL upsert_from_csv('far_dim', E'id,since,value\n1,10,1\n1,30,3\n', 'id', 'since', options => :'history');
CALL upsert_from_csv('far_dim', E'id,since,value\n1,20,2\n1,40,4\n', 'id', 'since', options => :'history');
SQL
[[ $(sql 5480 -R ' ' -c 'TABLE facts ORDER BY 1, 2') == '1|1|5 1|2|0 2|1|0 2|2|6' ]]
[[ $(sql 5480 -R ' ' -c 'TABLE dim ORDER BY since') == '1|1|10|20 1|2|20|30 1|3|30|40 1|4|40|' ]]

as_server_user pg_basebackup -p 5480 -D "$SCRATCH/servers/diff_standby" -R -N -c fast
server_start diff_standby 5481 "shared_preload_libraries = 'pg_stat_statements'"
[[ $(sql 5481 -R ' ' -c "SELECT action, key -> 'id' FROM diff_stage('parted', 'stage', version => 'v',
    options => '{\"delete_missing\": true}')") == 'DELETE|1 UPDATE|7 INSERT|5001' ]]

# It takes only read locks, also under a planner hook such as that of pg_stat_statements.
[[ $(sql 5481 -c "BEGIN; DO 'BEGIN PERFORM diff_stage(''parted'', ''stage'', version => ''v''); END'" \
    -c 'SELECT DISTINCT mode FROM pg_locks WHERE relation IS NOT NULL') == AccessShareLock ]]
