#!/usr/bin/env bash
# sniff_csv reads a pipe once, compressed or not, and sees its last record.
set -euo pipefail

pipe=$SCRATCH/sniffed.csv
mkfifo -m 644 "$pipe"
trap 'rm "$pipe"; dropdb sniffed' EXIT
createdb sniffed
psql -Xqd sniffed -c 'CREATE EXTENSION csvparse'

records() {
    echo 'id;name'
    seq -f '%.0f;"bolt; hex"' 900000
    echo '0,5;nut'
}

for filter in cat gzip; do
    records | "$filter" >"$pipe" &
    proposal=$(psql -XAtd sniffed -c "SELECT options ->> 'delimiter', column_definitions
                                      FROM sniff_csv(csv_file('$pipe'))")
    wait $!
    [[ $proposal == ';|id numeric, name text' ]] || {
        echo "through $filter: $proposal"
        exit 1
    }
done
