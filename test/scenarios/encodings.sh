#!/usr/bin/env bash
# A database in UTF8, LATIN1 or SQL_ASCII gets the same text from every source.
set -euo pipefail

for encoding in UTF8 LATIN1 SQL_ASCII; do
    createdb -E "$encoding" -T template0 encoded
    PGCLIENTENCODING=UTF8 psql -Xq -d encoded -v ON_ERROR_STOP=1 -f test/scenarios/encodings.sql
    dropdb encoded
done
