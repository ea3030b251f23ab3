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
SQL
