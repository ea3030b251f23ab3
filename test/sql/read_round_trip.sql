-- What COPY TO writes comes back the same, through every kernel, source and reader.
\i test/reading.sql
SELECT setseed(0.2);
SELECT format('/tmp/csvparse_round_trip_%s.csv', pg_backend_pid()) AS path \gset

-- Texts of every length put each special byte on each side of every block and buffer boundary.
CREATE FUNCTION pg_temp.awkward(i int) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg((ARRAY[',', '"', E'\n', E'\r\n', E'\r', ' ', '\.', '\', 'é', '日', '',
                             repeat('x', floor(random() * 70)::int)])[ceil(random() * 12)], '')
           || CASE WHEN i % 2000 = 0 THEN repeat(md5(i::text) || '",', i) ELSE '' END
    FROM generate_series(1, floor(random() * 8)::int)
$$;

CREATE TEMP TABLE original AS
SELECT i AS id, pg_temp.awkward(i) AS a, nullif(i % 3, 0)::smallint AS small,
       (random() * 1e6 - 5e5)::numeric(12, 3) AS amount, random() AS ratio, random()::real AS single,
       random() < 0.5 AS flag, date '2000-01-01' + i AS day, md5(i::text)::uuid AS token,
       timestamptz '1990-01-01' + random() * interval '20000 days' AS moment,
       pg_temp.awkward(i + 1)::varchar(100000) AS b, decode(md5(i::text), 'hex') AS raw,
       jsonb_build_object('k', pg_temp.awkward(1)) AS document, ARRAY[i, NULL] AS list,
       (i / 7.0)::money AS cash, i * interval '1 hour' AS span
FROM generate_series(1, 6000) AS i;
COPY original TO :'path' (FORMAT csv, HEADER);

CREATE FUNCTION pg_temp.same(rows original[]) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM original AS o JOIN unnest(rows) AS r USING (id) WHERE o::text = r::text
$$;

-- Those of this CPU.
SELECT csvparse_version() IS NOT NULL;
CREATE FUNCTION pg_temp.same_under(kernel text, path text) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT set_config('csvparse.kernel', kernel, true);
    SELECT ARRAY[pg_temp.same(ARRAY(SELECT r FROM parse_csv_as(NULL::original, csv_file(path)) AS r)),
                 pg_temp.same(ARRAY(SELECT r FROM parse_csv_as(NULL::original, pg_read_file(path)) AS r)),
                 pg_temp.same(ARRAY(SELECT r FROM parse_csv_as(NULL::original, pg_read_binary_file(path)) AS r))];
$$;
SELECT DISTINCT pg_temp.same_under(kernel, :'path')
FROM pg_settings, unnest(enumvals) AS kernel WHERE name = 'csvparse.kernel';

SELECT count(*) FROM parse_csv_fields(csv_file(:'path'), ',', true, '{"null": ""}') AS f
JOIN original AS o ON o.id = f.rownum WHERE ARRAY[fields[2], fields[11]] = ARRAY[a, b::text];

-- A load stores the same tuples as COPY, to the byte.
CREATE TEMP TABLE loaded (LIKE original);
CREATE TEMP TABLE copied (LIKE original);
ALTER TABLE loaded ALTER list SET STORAGE PLAIN;
ALTER TABLE copied ALTER list SET STORAGE PLAIN;
SELECT * FROM load_csv('loaded', csv_file(:'path'));
COPY copied FROM :'path' (FORMAT csv, HEADER);
SELECT count(*) FROM loaded AS l JOIN copied AS c USING (id)
WHERE ROW(l.*)::record *= ROW(c.*)::record AND pg_column_size(l.*) = pg_column_size(c.*);

COPY original TO :'path' (FORMAT csv, DELIMITER '|', QUOTE '''', ESCAPE '\', NULL '\N', FORCE_QUOTE *);
SELECT pg_temp.same(ARRAY(SELECT r FROM parse_csv_as(NULL::original, csv_file(:'path'),
    '{"header": false, "quote": "''", "escape": "\\", "null": "\\N"}') AS r));

\set remove 'rm ' :path
COPY (SELECT WHERE false) TO PROGRAM :'remove';
