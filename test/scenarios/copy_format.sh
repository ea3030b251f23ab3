#!/usr/bin/env bash
# COPY ... (FORMAT csvparse) from psql and from a driver, by a role with no file privilege.
set -euo pipefail

createdb copy_format
trap 'dropdb copy_format; dropuser copy_client' EXIT
export PGDATABASE=copy_format
psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
CREATE EXTENSION csvparse;
CREATE ROLE copy_client LOGIN;
GRANT CREATE ON SCHEMA public TO copy_client;
SQL

printf 'Name;ID\n\\.;1\n5" nail;x\ncafé;2\n' >"$SCRATCH/utf8.csv"
printf '\0\t3\r\n' | iconv -t UTF-16 >"$SCRATCH/utf16.dat"
{ echo id,name && seq -f '%.0f,x' 10 500000; } >"$SCRATCH/long.csv"
sed '3s/^/bad/' "$SCRATCH/long.csv" >"$SCRATCH/long_bad.csv"

cd "$SCRATCH"
PGCLIENTENCODING=WIN1252 psql -XAt -U copy_client -v VERBOSITY=terse >copy_format.out 2>&1 <<'SQL'
CREATE TABLE items (id int PRIMARY KEY, name text, loaded boolean DEFAULT true);
SELECT csvparse_version() IS NOT NULL;
\copy items from utf8.csv (format csvparse, reject_table 'rejects', columns '{"Name": "name"}')
\copy items (name, id) from utf16.dat (format csvparse, dialect bcp, encoding 'UTF-16')
\copy items from long_bad.csv (format csvparse)
\copy items from long.csv (format csvparse, max_rows 1, header)
\copy items from long.csv (format csvparse, delimeter ',')
\copy items from long.csv (format csvparse, freeze)
\copy items from long.csv (format csvparse) where id > 1
\copy (SELECT id FROM items ORDER BY id LIMIT 1) to stdout (format csvparse)
COPY items FROM PROGRAM 'true' (FORMAT csvparse);
COPY items FROM 'PG_VERSION' (FORMAT csvparse);
RESET client_encoding;
\encoding UTF8
SELECT id, quote_nullable(name), loaded FROM items ORDER BY id;
SELECT line, raw, source FROM rejects;
SQL
diff -u - copy_format.out <<'OUT'
CREATE TABLE
t
WARNING:  skipped 1 bad record
COPY 2
COPY 1
ERROR:  invalid input syntax for type integer: "bad11"
COPY 1
ERROR:  unknown option "delimeter"
ERROR:  format csvparse does not support FREEZE
ERROR:  format csvparse does not support WHERE
id
1
ERROR:  format csvparse does not support PROGRAM
ERROR:  permission denied to read files on the server
RESET
1|E'\\.'|t
2|'café'|t
3|''|t
10|'x'|t
3|5" nail;x|stdin
OUT

cd "$OLDPWD"
/usr/bin/python3 test/scenarios/copy_format.py "$SCRATCH/long.csv"
