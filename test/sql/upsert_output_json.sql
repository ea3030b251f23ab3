-- An output table's rows are what to_jsonb makes, for any type and any number of columns.
CREATE SCHEMA upsert_output_json;
SET search_path = upsert_output_json, public;
SET client_min_messages = error;

CREATE TYPE pair AS (x int, y text);
CREATE DOMAIN weight AS float8;
CREATE TABLE stage AS
SELECT n AS id, n % 2 = 0 AS flag, (-n)::int2 AS small, n * -10000000000 AS big,
       number::float4 AS single, number::weight / 3 AS double, number::numeric AS exact,
       nullif(repeat('é', n * n * n), 'é') AS "Note", 'x'::char(3) AS padded,
       date '2024-02-28' + n AS day, timestamp '2024-01-01 12:00:00.5' AS at,
       timestamptz 'infinity' AS until, md5(n::text)::uuid AS uuid, ARRAY[n, NULL] AS list,
       (n, repeat('y', n))::pair AS pair, document::jsonb AS document
FROM generate_series(1, 40) AS n,
     coalesce((ARRAY['NaN', 'Infinity', '-Infinity', '-0', '1e30', '1.5e-20'])[n], n || '.25') AS number,
     nullif((ARRAY['null', 'true', 'false', '1.50', '"a"', '[]', '{}', '[1]', '{"a": [2, {"b": 3}]}', ''])[1 + n % 10],
            '') AS document;
CREATE TABLE target (LIKE stage, PRIMARY KEY (id));

CREATE FUNCTION rows_that_agree(more_columns int) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    FOR n IN 1 .. more_columns LOOP
        EXECUTE format('ALTER TABLE target ADD IF NOT EXISTS c%s %s DEFAULT %1$s', n,
                       (ARRAY['int', 'text'])[1 + n % 2]);
    END LOOP;
    DROP TABLE IF EXISTS log;
    TRUNCATE target;
    CALL upsert_from_stage('target', 'stage', options => '{"output_table": "log"}');
    RETURN (SELECT count(*) FROM log JOIN target AS t ON key = jsonb_build_object('id', id)
            WHERE new_row::text = to_jsonb(t)::text AND to_jsonb(t) <@ new_row);
END $$;

SELECT n AS more_columns, rows_that_agree(n) FROM unnest('{0, 1, 16, 17, 70}'::int[]) AS n;

DROP SCHEMA upsert_output_json CASCADE;
