#!/usr/bin/env bash
# The bulk writer and bulk_insert read their source once, so a named pipe serves as a file.
set -euo pipefail

pipe=$SCRATCH/bulk_pipe
trap 'rm -f "$pipe"; dropdb --if-exists bulk_pipe' EXIT
mkfifo -m 644 "$pipe"
createdb bulk_pipe
export PGDATABASE=bulk_pipe PGOPTIONS='-c statement_timeout=20s'

psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
CREATE EXTENSION csvparse;
CREATE TABLE numbers (n int);
CREATE PROCEDURE keep(batch numbers[]) LANGUAGE sql AS 'INSERT INTO numbers SELECT * FROM unnest(batch)';
SQL

# Sends two title lines, a header and 100,000 numbers through the pipe to a statement.
check() {
    (printf 'Report\nof today\nn\n' && seq 100000) | timeout 20 dd of="$pipe" status=none &
    psql -Xq -v ON_ERROR_STOP=1 -c 'TRUNCATE numbers' -c "$1"
    wait $!
    [[ $(psql -XAtc 'SELECT count(*), sum(n) FROM numbers') == '100000|5000050000' ]]
}

check "CALL bulk_write_csv(csv_file('$pipe'), 'keep', options => '{\"batch_size\": 30000}')"
check "CALL bulk_insert('numbers', '$pipe', 'FIRSTROW = 4')"
check "CALL run_bulk_insert('BULK INSERT numbers FROM ''D:\\Bulk_Pipe'' WITH (FIRSTROW = 4)', '$SCRATCH')"
