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

# audited STATEMENT runs it, and prints the commands that pgaudit recorded for that statement.
audited() {
    local log=$SCRATCH/servers/audit.log seen
    seen=$(wc -l <"$log")
    psql -Xq -v ON_ERROR_STOP=1 -c 'SELECT csvparse_version()' -c "$1" >/dev/null
    tail -n "+$((seen + 1))" "$log" | grep -aoP "AUDIT: SESSION,\d+,\d+,WRITE,\K\w+(?=,$object,.*items)" |
        sort -u | xargs
}

# check LIBRARIES OBJECT SETTING
check() {
    local object=$2
    echo "$*"
    server_start audit "$PGPORT" 'fsync = off' "shared_preload_libraries = '$1'" "pgaudit.log = 'write'" "$3"
    psql -Xq -v ON_ERROR_STOP=1 -c 'CREATE EXTENSION csvparse' -c 'CREATE EXTENSION pg_stat_statements' \
        -c 'CREATE TABLE items (id int PRIMARY KEY, name text)'

    diff -u - <(
        printf 'id,name\n1,a\n2,b\n' | audited '\copy items from pstdin (format csvparse)' | grep -o INSERT
        psql -XAtc "SELECT calls, rows FROM pg_stat_statements WHERE query ~* '^copy +items.*csvparse'"
        audited "SELECT load_csv('items', E'id,name\n3,c\n5,e')"
        audited "CALL upsert_from_csv('items', E'op,id,name\nU,3,d\nI,4,e\nD,5,', dml_indicator => 'op')"
        PGOPTIONS='-c pgaudit.log=read' psql -Xq -c 'SELECT csvparse_version()' -c '\copy items to stdout (format csvparse)' >/dev/null
        grep -acE "READ,SELECT,$object,COPY +items TO" "$SCRATCH/servers/audit.log"
    ) <<'OUT'
INSERT
1|2
INSERT
DELETE INSERT UPDATE
1
OUT
    server_remove audit
    rm "$SCRATCH/servers/audit.log"
}

check csvparse,pgaudit,pg_stat_statements 'TABLE,public\.items' 'pgaudit.log_relation = on'
check pgaudit,pg_stat_statements,csvparse 'TABLE,public\.items' 'pgaudit.log_relation = on'
check pg_stat_statements,pgaudit , ''
check pg_stat_statements,pgaudit , 'pgaudit.log_rows = on'
