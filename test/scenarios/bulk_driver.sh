#!/usr/bin/env bash
# A driver's own arrays of composites and bulk_write bring a procedure the same rows.
set -euo pipefail

createdb bulk_driver
trap 'dropdb --force bulk_driver' EXIT
PGDATABASE=bulk_driver /usr/bin/python3 test/scenarios/bulk_driver.py
