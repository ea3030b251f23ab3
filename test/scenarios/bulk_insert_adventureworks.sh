#!/usr/bin/env bash
# Microsoft's AdventureWorks files load untouched, with the WITH lists of its install script.
set -euo pipefail

data=${CSVPARSE_DATA:-../shared/data}/adventureworks
[[ -f $data/tables.json ]] || {
    echo "no AdventureWorks files in $data"
    exit 77
}

# The server may not be able to read them where they are.
files=$SCRATCH/adventureworks
cp -r --no-preserve=mode "$data" "$files"
createdb adventureworks
trap 'dropdb --force adventureworks; rm -rf "$files"' EXIT
PGDATABASE=adventureworks /usr/bin/python3 test/scenarios/bulk_insert_adventureworks.py "$files"
