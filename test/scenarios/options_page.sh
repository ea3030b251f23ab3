#!/usr/bin/env bash
# docs/options.md lists just the options that there are, and the routines that take each.
set -euo pipefail

createdb options_page
trap 'dropdb options_page' EXIT
PGDATABASE=options_page /usr/bin/python3 test/scenarios/options_page.py
