#!/usr/bin/env bash
# Installed in a schema off the path, the extension and views over it survive a dump and restore.
# Dropping it leaves the user's tables usable, and nothing of its own.
set -euo pipefail

sql() {
    psql -XqAt -v ON_ERROR_STOP=1 -d "$@"
}

file=$SCRATCH/dumped.csv
trap 'rm "$file"; for database in dumped from_script from_archive; do dropdb --if-exists "$database"; done' EXIT
printf 'id,name\n1,a\nx,b\n' >"$file"

createdb dumped
sql dumped -v file="$file" <<'SQL'
CREATE SCHEMA "ETL tools";
CREATE EXTENSION csvparse SCHEMA "ETL tools";

CREATE TABLE item (id int PRIMARY KEY, name text);
SELECT "ETL tools".load_csv('item', "ETL tools".csv_file(:'file'), '{"reject_table": "rejects", "log_table": "loads"}');
CALL "ETL tools".upsert_from_csv('item', E'id,name\n2,c', options => '{"output_table": "changes"}');

CREATE VIEW five AS SELECT * FROM "ETL tools".parse_csv("ETL tools".csv_file(:'file'), ',', true);
CREATE VIEW fields AS SELECT f.* FROM item, "ETL tools".parse_csv_fields(name || ';z', ';') AS f;
CREATE VIEW typed AS SELECT * FROM "ETL tools".parse_csv_as(NULL::item, 'name,id\012d,4'::bytea);
CREATE VIEW declared AS
SELECT * FROM "ETL tools".parse_csv_as(NULL::record, '5,e', '{"header": false}') AS t(id int, name text);
CREATE MATERIALIZED VIEW faults AS
SELECT line, raw FROM "ETL tools".check_csv(NULL::item, "ETL tools".csv_file(:'file'));
SQL

createdb from_script
pg_dump dumped | sql from_script
createdb from_archive
pg_dump -Fc dumped | pg_restore -d from_archive --exit-on-error

for database in dumped from_script from_archive; do
    sql "$database" -v file="$file" <<'SQL' | diff -u - <(printf '%s\n' '0|0' '1|1|a|||' '2|x|b|||' '{a,z}' '{c,z}' '4|d' '5|e' '3|x,b' '3|2|1|0')
SELECT * FROM "ETL tools".load_csv('item', "ETL tools".csv_file(:'file'), '{"log_table": "loads"}');
TABLE five;
SELECT fields FROM fields ORDER BY 1;
TABLE typed;
TABLE declared;
TABLE faults;

DROP EXTENSION csvparse CASCADE;
DROP SCHEMA "ETL tools";
INSERT INTO item VALUES (3, 'f');
INSERT INTO rejects TABLE rejects;
SELECT (SELECT count(*) FROM item), (SELECT count(*) FROM rejects), (SELECT count(*) FROM changes),
       (SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'csvparse%');
SQL
done
