#!/usr/bin/env bash
# A target sharded over postgres_fdw partitions on two more servers.
set -euo pipefail
source test/server.sh

trap 'server_remove shard_5441; server_remove shard_5442' EXIT
for port in 5441 5442; do
    server_start "shard_$port" "$port" 'fsync = off' 'autovacuum = off'
    psql -Xq -p "$port" -v ON_ERROR_STOP=1 <<'SQL'
CREATE TABLE shard (region text, id int PRIMARY KEY, version int, value text, document json, gone boolean);
SQL
done

createdb upsert_fdw
psql -Xq -d upsert_fdw -v ON_ERROR_STOP=1 -v host="$PGHOST" <<'SQL'
CREATE EXTENSION csvparse;
CREATE EXTENSION postgres_fdw;
CREATE SERVER eu FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'host', port '5441', dbname 'postgres');
CREATE SERVER us FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'host', port '5442', dbname 'postgres');
CREATE USER MAPPING FOR CURRENT_USER SERVER eu;
CREATE USER MAPPING FOR CURRENT_USER SERVER us;

CREATE TABLE sharded (region text, id int, version int, value text, document json, gone boolean)
PARTITION BY LIST (region);
CREATE FOREIGN TABLE sharded_eu PARTITION OF sharded FOR VALUES IN ('eu') SERVER eu OPTIONS (table_name 'shard');
CREATE FOREIGN TABLE sharded_us PARTITION OF sharded FOR VALUES IN ('US') SERVER us OPTIONS (table_name 'shard');

\i test/scenarios/upsert_scale_out.sql

-- A small batch reads its own rows, however far apart they are, and no shard that it has none on.
CREATE FOREIGN TABLE eu_reads (relname name, seq_tup_read bigint, idx_tup_fetch bigint)
SERVER eu OPTIONS (schema_name 'pg_catalog', table_name 'pg_stat_xact_user_tables');
CREATE FOREIGN TABLE us_reads () INHERITS (eu_reads)
SERVER us OPTIONS (schema_name 'pg_catalog', table_name 'pg_stat_xact_user_tables');

TRUNCATE stage;
INSERT INTO stage
SELECT CASE WHEN id % 3 = 0 THEN 'D' ELSE 'U' END, region, id, 99 FROM local WHERE id % 1000 = 0;
DO $$
DECLARE
    eu_before bigint := (SELECT seq_tup_read + idx_tup_fetch FROM ONLY eu_reads);
    us_before bigint := (SELECT seq_tup_read + idx_tup_fetch FROM us_reads);
    written bigint := (SELECT updated + deleted FROM apply_stage('sharded', 'stage', 'region, id', 'version', 'op'));
    eu_rows bigint := (SELECT seq_tup_read + idx_tup_fetch FROM ONLY eu_reads) - eu_before;
    us_rows bigint := (SELECT seq_tup_read + idx_tup_fetch FROM us_reads) - us_before;
BEGIN
    ASSERT written >= 5 AND eu_rows BETWEEN written AND 5 * written AND us_rows = 0,
           format('to write %s rows, %s and %s were read', written, eu_rows, us_rows);
END $$;
SQL
