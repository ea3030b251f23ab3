#!/usr/bin/env bash
# pgaudit and pg_stat_statements record our writes, whether csvparse is loaded before or after them.
set -euo pipefail
source test/server.sh

if [[ -z $(psql -XAtc "SELECT 1 FROM pg_available_extensions WHERE name = 'pgaudit'") ]]; then
    echo "pgaudit is not installed"
    exit 77
fi
trap 'server_remove audit' EXIT
export PGPORT=5470

# audited STATEMENT runs it, and prints the commands that pgaudit recorded on the table.
audited() {
    local log=$SCRATCH/servers/audit.log seen
    seen=$(wc -l <"$log")
    psql -Xq -v ON_ERROR_STOP=1 -c 'SELECT csvparse_version()' -c "$1" >/dev/null
    tail -n "+$((seen + 1))" "$log" | grep -oP 'AUDIT: SESSION,\d+,\d+,\w+,\K\w+(?=,TABLE,public\.items,)' |
        sort -u | xargs
}

for libraries in csvparse,pgaudit,pg_stat_statements pgaudit,pg_stat_statements,csvparse \
    pg_stat_statements,pgaudit; do
    server_start audit "$PGPORT" 'fsync = off' "shared_preload_libraries = '$libraries'" \
        "pgaudit.log = 'read, write'" 'pgaudit.log_relation = on'
    psql -Xq -v ON_ERROR_STOP=1 -c 'CREATE EXTENSION csvparse' -c 'CREATE EXTENSION pg_stat_statements' \
        -c 'CREATE TABLE items (id int PRIMARY KEY, name text)'

    echo "$libraries"
    diff -u - <(
        printf 'id,name\n1,a\n2,b\n' | audited '\copy items from pstdin (format csvparse)'
        psql -XAtc "SELECT calls, rows FROM pg_stat_statements WHERE query ~* '^copy +items.*csvparse'"
        audited "SELECT load_csv('items', E'id,name\n3,c')"
        audited '\copy items to stdout (format csvparse)'
        audited "SELECT load_csv('items', E'id,name\n3,c\n5,e', '{\"mode\": \"replace\"}')"
        audited "CALL upsert_from_csv('items', E'op,id,name\nU,3,d\nI,4,e\nD,5,', dml_indicator => 'op')"
    ) <<'OUT'
INSERT
1|2
INSERT
SELECT
INSERT
DELETE INSERT UPDATE
OUT
    server_remove audit
done
