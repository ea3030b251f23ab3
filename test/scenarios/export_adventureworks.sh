#!/usr/bin/env bash
# AdventureWorks, loaded into typed columns and exported as bcp, gives Microsoft's own files back.
set -euo pipefail

data=${CSVPARSE_DATA:-../shared/data}/adventureworks
[[ -f $data/tables.json ]] || {
    echo "no AdventureWorks files in $data"
    exit 77
}

createdb exported
trap 'dropdb --force exported' EXIT
PGDATABASE=exported /usr/bin/python3 test/scenarios/export_adventureworks.py "$data"
