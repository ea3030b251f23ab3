\i test/reading.sql
SELECT setseed(0.6);
SELECT format('/tmp/csvparse_parallel_%s.csv', pg_backend_pid()) AS path \gset
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 3;

-- Most splits fall inside quotes, among lines that look like records. Some records span chunks.
CREATE TYPE parallel_row AS (id int, body text);
CREATE TEMP TABLE original AS
SELECT i AS id, CASE WHEN i % 4000 = 0 THEN repeat(E'7,x\n', 200000) WHEN i % 3 = 0 THEN 'plain'
                     ELSE repeat((ARRAY[E'1,a\n', E'2,"b"\r\n', E'\n', E'\n"'])[ceil(random() * 4)],
                                 floor(random() * 200)::int) END AS body
FROM generate_series(1, 20000) AS i;
COPY original TO :'path' (FORMAT csv, HEADER);

\set file 'parse_csv_as(NULL::parallel_row, csv_file(' :'path' '))'
\set digest 'count(*), sum(hashtextextended(id || body, 0))'
EXPLAIN (COSTS OFF) SELECT :digest FROM :file;
SELECT :digest FROM :file;
SELECT :digest FROM original;
SET parallel_leader_participation = off;
SELECT :digest FROM :file;
RESET parallel_leader_participation;

-- The workers start over for a rescan.
SET enable_material = off;
SELECT n, total FROM generate_series(1, 3) AS n LEFT JOIN (SELECT count(*) AS total FROM :file) AS s ON true;
RESET enable_material;

-- Where the order of rows would show, or an option counts records, one process reads.
SET parallel_tuple_cost = 0;
EXPLAIN (COSTS OFF) SELECT id FROM :file WHERE id = 1;
EXPLAIN (COSTS OFF) SELECT array_agg(id) FROM :file;
EXPLAIN (COSTS OFF) SELECT count(*) FROM parse_csv_as(NULL::parallel_row, csv_file(:'path'), '{"max_rows": 5}');

-- An error has its true line, whichever worker meets it.
CREATE FUNCTION pg_temp.line_of_error(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    place text;
BEGIN
    EXECUTE query;
EXCEPTION WHEN data_exception THEN
    GET STACKED DIAGNOSTICS place = PG_EXCEPTION_CONTEXT;
    RETURN substring(place FROM 'CSV line (\d+)');
END
$$;
COPY (SELECT CASE WHEN id = 19000 THEN 'x' ELSE id::text END AS id, body FROM original)
TO :'path' (FORMAT csv, HEADER);
SELECT pg_temp.line_of_error('SELECT count(*) FROM ' || :'file'),
       (SELECT 2 + sum(1 + length(body) - length(replace(body, E'\n', ''))) FROM original WHERE id < 19000);

-- Titles, blank lines and CRLF at any split, and a file of one column.
SELECT lo_from_bytea(0, convert_to(E'title\r\nid;body\r\n' || string_agg(i || E';x\r\n' || repeat(E'\r\n', i % 3), ''), 'UTF8')) AS object
FROM generate_series(1, 400000) AS i \gset
SELECT lo_export(:object, :'path'), lo_unlink(:object);
SELECT count(*), sum(id) = 400000::bigint * 400001 / 2 FROM :file;
COPY (SELECT nullif(i % 5, 0) AS id FROM generate_series(1, 400001) AS i) TO :'path' (FORMAT csv, HEADER);
SELECT count(*), count(id) FROM parse_csv_as(NULL::record, csv_file(:'path')) AS r(id int);

-- A compressed file is not shared.
\set pack 'gzip -1 >' :path
COPY original TO PROGRAM :'pack' (FORMAT csv, HEADER);
EXPLAIN (COSTS OFF) SELECT :digest FROM :file;

-- Skipping a bad value takes a subtransaction. That holds wherever the query has a Gather, and also
-- for the statement that loads the library.
CREATE TABLE numbers AS SELECT n FROM generate_series(1, 10000) AS n;
ANALYZE numbers;
\c
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
\set tolerant 'parse_csv_as(NULL::numbers, E''n\\n1\\nx'', ''{"on_error": "ignore"}'')'
SELECT count(*) FROM numbers UNION ALL SELECT count(*) FROM :tolerant;
SELECT count(*) FROM :tolerant UNION ALL SELECT count(*) FROM numbers;
SELECT count(*) FROM numbers UNION ALL SELECT count(*) FROM :tolerant WITH ORDINALITY;
SELECT count(*) FROM numbers UNION ALL SELECT count(*) FROM (SELECT :tolerant) AS s;
DROP TABLE numbers;

DROP TYPE parallel_row;
\set remove 'rm ' :path
COPY (SELECT WHERE false) TO PROGRAM :'remove';
