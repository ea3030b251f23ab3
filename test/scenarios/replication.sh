#!/usr/bin/env bash
# A standby and a logical subscriber receive every row of a load, an upsert and a bulk write.
set -euo pipefail
source test/server.sh

sql() {
    psql -XqAt -v ON_ERROR_STOP=1 -p "$@"
}

trap 'for name in subscriber standby publisher; do server_remove "$name"; done' EXIT

# The standby stops if replaying the WAL gives a page that differs from the publisher's.
server_start publisher 5470 'fsync = off' 'wal_level = logical' 'wal_consistency_checking = all' \
    "session_preload_libraries = 'csvparse'"
server_start subscriber 5472 'fsync = off'
as_server_user pg_basebackup -p 5470 -D "$SCRATCH/servers/standby" -R -N -c fast
server_start standby 5471

for port in 5470 5472; do
    sql "$port" <<'SQL'
CREATE TABLE plain (id int PRIMARY KEY, amount numeric, body text);
CREATE INDEX ON plain (amount);
CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SQL
done
sql 5470 -c 'CREATE PUBLICATION everything FOR TABLE plain, parted'
sql 5472 -c "CREATE SUBSCRIPTION everything CONNECTION 'host=$PGHOST port=5470 user=postgres'
             PUBLICATION everything WITH (copy_data = false)"

sql 5470 <<'SQL'
CREATE EXTENSION csvparse;

-- Every hundredth body is stored out of line.
CREATE FUNCTION items(first int, last int, salt text = '') RETURNS SETOF plain
BEGIN ATOMIC
    SELECT id, nullif(id * 617 % 1009, 0) * 1.25,
           (SELECT string_agg(md5(salt || id || n), '')
            FROM generate_series(1, CASE id % 100 WHEN 0 THEN 300 ELSE 1 END) AS n)
    FROM generate_series(first, last) AS id;
END;
CREATE FUNCTION file(first int, last int) RETURNS text
RETURN (SELECT E'id,amount,body\n' || string_agg(concat(id, ',', amount, ',', body), E'\n')
        FROM items(first, last));
CREATE PROCEDURE append(items plain[]) LANGUAGE sql AS 'INSERT INTO plain SELECT * FROM unnest(items)';
CREATE TABLE stage AS
SELECT CASE id % 3 WHEN 0 THEN 'D' ELSE 'U' END AS op, * FROM items(1501, 2400, 'changed');

BEGIN;
TRUNCATE plain;
SELECT load_csv('plain', file(1, 1000));
COMMIT;
SELECT load_csv('plain', file(996, 2000), '{"reject_table": "rejects"}');
SELECT load_csv('parted', file(7001, 7100));
SELECT load_csv('parted', file(1, 2000), '{"mode": "replace"}');
CALL upsert_from_stage('plain', 'stage', dml_indicator => 'op');
CALL upsert_from_stage('parted', 'stage', dml_indicator => 'op');
CALL upsert_from_csv('plain', file(3001, 3100));
CALL bulk_write_csv(file(4001, 4100), 'append', options => '{"batch_size": 30, "commit": "batch"}');
SQL
printf 'id,amount,body\n5001,1,streamed\n' | sql 5470 -c 'COPY plain FROM STDIN (FORMAT csvparse)'

content="SELECT count(*), md5(string_agg(t::text, '' ORDER BY t))
         FROM (TABLE plain UNION ALL TABLE parted) AS t"
expected=$(sql 5470 -c "$content")
[[ $expected == "4401|"* ]]

for port in 5471 5472; do
    deadline=$((SECONDS + 60))
    until [[ $(sql "$port" -c "$content" 2>/dev/null) == "$expected" ]]; do
        ((SECONDS < deadline)) || {
            tail -n 20 "$SCRATCH"/servers/{standby,subscriber}.log
            exit 1
        }
        sleep 0.1
    done
done

# The readers write nothing, so they work on the standby.
[[ $(sql 5471 -c "SELECT count(*) FROM parse_csv_as(NULL::plain, file(1, 50))") == 50 ]]
[[ $(sql 5471 -c "SELECT line FROM check_csv(NULL::parted, file(1, 50) || E'\n,1,no id')") == 52 ]]
