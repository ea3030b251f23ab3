#!/usr/bin/env bash
# csv-spectrum reads as its JSON says, and real files read and load as Python and COPY read them.
set -euo pipefail

data=${CSVPARSE_DATA:-../shared/data}
if [[ ! -d $data/csv-spectrum || ! -d $data/timing ]]; then
    echo "CSVPARSE_DATA names no directory with csv-spectrum and timing"
    exit 77
fi

createdb outside_data
trap 'dropdb outside_data' EXIT
PGDATABASE=outside_data /usr/bin/python3 test/scenarios/outside_data.py "$data"
