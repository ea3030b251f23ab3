\i test/reading.sql
CREATE TEMP TABLE pair (id int, name text);
INSERT INTO pair VALUES (1, 'old'), (2, 'old'), (9, 'old');
CREATE TEMP TABLE files AS
SELECT n, format(E'id,name\n%s,a\n%s,b', n, n + 1) AS csv FROM generate_series(1, 3) AS n;
ANALYZE pair, files;
\set csv '''id,name\n1,a\n2,\n3,c'''

-- The first query of a session already streams.
EXPLAIN (COSTS OFF) SELECT name FROM parse_csv_as(NULL::pair, :csv) WHERE id > 1;

-- Whether a query uses the node, whether the plain function agrees, and the result.
CREATE FUNCTION pg_temp.both_ways(query text, csv text, OUT streams boolean, OUT agrees boolean, OUT result text)
LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    query := replace(query, 'READ', format('parse_csv_as(NULL::pair, %L)', csv));
    EXECUTE 'EXPLAIN (FORMAT json, VERBOSE) ' || query INTO plan;
    streams := plan LIKE '%Custom Scan%';
    result := pg_temp.outcome(query, 0, NULL);
    SET LOCAL csvparse.enable_scan = off;
    agrees := result = pg_temp.outcome(query, 0, NULL);
    SET LOCAL csvparse.enable_scan = on;
END
$$;

SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
SELECT about, b.* FROM (VALUES
    ('columns', 'SELECT name, id + 1, id FROM READ'),
    ('no columns', 'SELECT count(*) FROM READ'),
    ('filter', 'SELECT name FROM READ WHERE id > 1 AND now() IS NOT NULL'),
    ('record', $$SELECT b, a FROM parse_csv_as(NULL::record, E'a,b\n1,x') AS r(a int, b varchar(2))$$),
    ('untyped', $$SELECT col2, rownum FROM parse_csv('a,b')$$),
    ('fields', $$SELECT fields, line FROM parse_csv_fields(E'\na,b')$$),
    ('lateral', 'SELECT n, id FROM files, parse_csv_as(NULL::pair, csv) WHERE name = ''b'''),
    ('outer join', 'SELECT n, x FROM files LEFT JOIN LATERAL (SELECT coalesce(id, n) AS x '
        'FROM parse_csv_as(NULL::pair, csv) WHERE id > 3) AS s ON true'),
    ('subquery', 'SELECT (SELECT max(id) FROM parse_csv_as(NULL::pair, csv)) FROM files'),
    ('subquery as source', 'SELECT (SELECT max(id) FROM parse_csv_as(NULL::pair, '
        '(SELECT csv FROM files WHERE n = p.id))) FROM pair AS p'),
    ('rescans', 'SELECT n, (SELECT count(*) FROM READ WHERE id >= n) FROM files'),
    ('partial rescans', 'SELECT (SELECT name FROM READ WHERE id >= n LIMIT 1) FROM files'),
    ('join', 'SELECT p.id, r.name FROM pair AS p LEFT JOIN READ AS r USING (id)'),
    ('volatile source', $$SELECT count(DISTINCT (SELECT col1 FROM parse_csv(random()::text) WHERE rownum <= n))
        FROM files$$),
    ('union', 'SELECT id FROM READ UNION ALL SELECT id FROM READ ORDER BY 1'),
    ('unused bad column', $$SELECT name FROM parse_csv_as(NULL::pair, E'id,name\nx,a')$$),
    ('whole row', 'SELECT r FROM READ AS r'),
    ('ordinality', 'SELECT * FROM READ WITH ORDINALITY'),
    ('rows from', 'SELECT * FROM ROWS FROM (READ, generate_series(1, 1))'),
    ('row marks', 'SELECT r.name FROM pair JOIN READ AS r USING (id) FOR UPDATE OF pair')
) AS v(about, query), pg_temp.both_ways(query, :csv) AS b;
RESET enable_hashjoin;
RESET enable_mergejoin;
RESET enable_material;

UPDATE pair SET name = r.name FROM parse_csv_as(NULL::pair, :csv) AS r WHERE r.id = pair.id;
SELECT * FROM pair ORDER BY id;

-- A partition's trigger changes the node's own slot, which must not show in the next row.
CREATE TEMP TABLE marked (id int, mark text DEFAULT '') PARTITION BY LIST (id);
CREATE TEMP TABLE marked_all PARTITION OF marked DEFAULT;
CREATE FUNCTION pg_temp.mark_first() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN IF NEW.id = 1 THEN NEW.mark := ''first''; END IF; RETURN NEW; END';
CREATE TRIGGER mark BEFORE INSERT ON marked FOR EACH ROW EXECUTE FUNCTION pg_temp.mark_first();
INSERT INTO marked SELECT * FROM parse_csv_as(NULL::marked, E'id\n1\n2');
SELECT id, mark IS NULL FROM marked;

-- Records past a LIMIT go unread.
SELECT id FROM parse_csv_as(NULL::pair, E'id,name\n1,a\nbad') LIMIT 1;

BEGIN;
DECLARE rows SCROLL CURSOR FOR SELECT id FROM parse_csv_as(NULL::pair, :csv);
FETCH 2 FROM rows;
FETCH BACKWARD 1 FROM rows;
DECLARE held CURSOR WITH HOLD FOR SELECT id FROM parse_csv_as(NULL::pair, :csv);
FETCH 1 FROM held;
COMMIT;
FETCH ALL FROM held;
CLOSE held;

SET plan_cache_mode = force_generic_plan;
PREPARE names(text) AS SELECT name FROM parse_csv_as(NULL::pair, $1);
EXECUTE names(E'id,name\n1,first');
EXECUTE names(E'name;id\nsecond;2');
EXECUTE names(NULL);

-- A kept plan must not read a changed type as the old one.
ALTER TABLE pair ALTER name TYPE int USING 0;
\set VERBOSITY sqlstate
EXECUTE names(E'id,name\n1,2');
\set VERBOSITY default

-- The estimate comes from the data.
CREATE FUNCTION pg_temp.estimate(source text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT json) SELECT * FROM parse_csv(%s)', source) INTO plan;
    RETURN round((plan #> '{0,Plan,Plan Rows}')::numeric, -1);
END
$$;
SELECT pg_temp.estimate($$repeat(E'a,b\n', 50000)$$), pg_temp.estimate($$repeat(E'a\r\n', 30)::bytea$$),
       pg_temp.estimate($$csv_file('PG_VERSION')$$), pg_temp.estimate($$csv_file('no such file')$$);

-- A cursor keeps its file over a rollback to a savepoint.
BEGIN;
DECLARE lines CURSOR FOR SELECT rownum FROM parse_csv(csv_file('postgresql.auto.conf'), options => '{"quote": ""}');
SAVEPOINT first;
FETCH 1 FROM lines;
ROLLBACK TO first;
FETCH 1 FROM lines;
COMMIT;
