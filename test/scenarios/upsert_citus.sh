#!/usr/bin/env bash
# A table that Citus distributes over two workers, as the target of upserts and of a load.
set -euo pipefail
source test/server.sh

if [[ -z $(psql -XAtc "SELECT 1 FROM pg_available_extensions WHERE name = 'citus'") ]]; then
    echo "Citus is not installed"
    exit 77
fi

trap 'for port in 5450 5451 5452; do server_remove "citus_$port"; done' EXIT
for port in 5450 5451 5452; do
    server_start "citus_$port" "$port" 'fsync = off' "shared_preload_libraries = 'citus'" \
        'citus.enable_statistics_collection = off' "citus.local_hostname = '$PGHOST'" \
        "citus.node_conninfo = 'sslmode=disable'" 'ssl = off'
    psql -Xq -p "$port" -c 'CREATE EXTENSION citus'
done

psql -Xq -p 5450 -v ON_ERROR_STOP=1 -v host="$PGHOST" <<'SQL'
CREATE EXTENSION csvparse;
SELECT citus_set_coordinator_host(:'host', 5450), citus_add_node(:'host', 5451), citus_add_node(:'host', 5452);
SET citus.shard_count = 4;
CREATE TABLE sharded (region text, id int, version int, value text, document json, gone boolean,
                      PRIMARY KEY (region, id));
SELECT create_distributed_table('sharded', 'region');

\i test/scenarios/upsert_scale_out.sql

-- A timestamp marks a soft delete on the workers too.
ALTER TABLE sharded ADD gone_at timestamp;
TRUNCATE stage;
INSERT INTO stage SELECT 'D', region, id, 99 FROM local LIMIT 3;
CALL upsert_from_stage('sharded', 'stage', NULL, 'version', 'op', '{"soft_delete": "gone_at"}');
DO $$ BEGIN ASSERT (SELECT count(gone_at) = 3 FROM sharded); END $$;

-- A load reaches the shards, and keeps its bad records.
CREATE TABLE loaded (id int PRIMARY KEY, value text NOT NULL, note text DEFAULT 'default');
SELECT create_distributed_table('loaded', 'id');
SELECT * FROM load_csv('loaded', (SELECT E'id,value\n' || string_agg(n || ',v' || n, E'\n') FROM generate_series(1, 5000) AS n));
SELECT * FROM load_csv('loaded', E'id,value\n1,a,b\nx,bad\n5001,v5001\n', '{"reject_table": "rejects"}');
CALL upsert_from_csv('loaded', E'id,value\n5001,v5001\n5002,v5002\n');
DO $$
BEGIN
    ASSERT (SELECT count(*) = 5002 AND bool_and(value = 'v' || id AND note = 'default') FROM loaded);
    ASSERT (SELECT sum(result::int) = 5002 AND min(result::int) > 0
            FROM run_command_on_shards('loaded', 'SELECT count(*) FROM %s'));
    ASSERT (SELECT array_agg(line ORDER BY line) = '{2, 3}' FROM rejects);
END $$;
SQL
