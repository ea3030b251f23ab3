\set SHOW_CONTEXT never
CREATE SCHEMA bulk_write;
SET search_path = bulk_write, public;

CREATE TYPE store_type AS (city text, zip varchar(5), staff int);
CREATE TABLE stores (city text, zip text, staff int, region text);
CREATE PROCEDURE replace_region(stores store_type[], region text) LANGUAGE sql AS $$
    DELETE FROM stores AS s WHERE s.region = replace_region.region;
    INSERT INTO stores SELECT *, region FROM unnest(stores);
$$;
CREATE PROCEDURE show(stores store_type[]) LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '%', stores;
END
$$;
CREATE TABLE feed ("Zip" text, "[Staff]" bigint, "CITY" varchar(20));
INSERT INTO feed VALUES ('00731', 3, 'O''Neil'), ('02134', NULL, 'a,(b)"'), (NULL, 5, '');

-- Columns go by name, and values arrive as they are.
CALL bulk_write('feed', 'replace_region', '{"region": "north"}');
SELECT quote_nullable(city) AS city, quote_nullable(zip) AS zip, staff, region FROM stores;

-- One call by default, so a procedure that deletes and then inserts loses nothing.
CREATE VIEW many AS SELECT 'c' || n AS city, n::text AS zip, n AS staff FROM generate_series(1, 60000) AS n;
CALL bulk_write('many', 'replace_region', '{"region": "north"}');
SELECT count(*), sum(staff) FROM stores;

-- No rows are an empty array, with or without batches.
CALL bulk_write('SELECT * FROM feed WHERE false', 'show');
CALL bulk_write('SELECT * FROM feed WHERE false', 'show', options => '{"batch_size": 2}');

-- Batches keep the source's order, and a full last batch is not followed by an empty one.
CALL bulk_write('SELECT * FROM many WHERE staff <= 5 ORDER BY staff DESC', 'show', '{}', '{"batch_size": 2}');
CALL bulk_write('SELECT * FROM many WHERE staff <= 4', 'show', NULL, '{"batch_size": 2}');

-- Names of a source.
CALL bulk_write('[dbo].[Feed]', 'show');
CALL bulk_write('"bulk_write".FEED', 'show');
CALL bulk_write('feeed', 'show');
CALL bulk_write('nowhere.feed', 'show');
CALL bulk_write('other_database.dbo.feed', 'show');
CALL bulk_write(NULL, 'show');

-- A loose match follows the catalog.
CREATE VIEW one_store AS SELECT 'first' AS city, '' AS zip, 1 AS staff;
CALL bulk_write('OneStore', 'show');
ALTER VIEW one_store RENAME TO "One Store";
CALL bulk_write('OneStore', 'show');
CREATE VIEW "ONESTORE" AS SELECT 'closer' AS city, '' AS zip, 1 AS staff;
CALL bulk_write('OneStore', 'show');

-- Forms of a query.
CALL bulk_write('TABLE feed;', 'show');
CALL bulk_write(E'; WITH f AS (TABLE feed) SELECT * FROM f LIMIT 1 -- one\n; -- done', 'show');
CALL bulk_write('SELECT * FROM feed LIMIT 1 -- no line end', 'show');
CALL bulk_write($$VALUES ('Oslo', '0150', 2)$$, 'show', options => '{"columns": ["city", "zip", "staff"]}');
CALL bulk_write('SELECT town FROM feed', 'show');

-- A source only reads.
CREATE FUNCTION sneaky() RETURNS int LANGUAGE sql AS 'DELETE FROM feed RETURNING 1';
CALL bulk_write('TABLE feed; DELETE FROM feed', 'show');
CALL bulk_write('', 'show');
CALL bulk_write('DELETE FROM feed RETURNING *', 'show');
CALL bulk_write('WITH gone AS (DELETE FROM feed RETURNING *) TABLE gone', 'show');
CALL bulk_write('SELECT * INTO copied FROM feed', 'show');
CALL bulk_write('SELECT * FROM feed FOR UPDATE', 'show');
CALL bulk_write('SELECT ''x'' AS city, ''y'' AS zip, sneaky() AS staff', 'show');
SELECT count(*) FROM feed;

-- It runs once, and does not see what the procedure writes.
CREATE FUNCTION noisy() RETURNS SETOF store_type LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'source runs';
    RETURN QUERY SELECT city, zip::varchar(5), staff FROM stores WHERE staff <= 3;
END
$$;
CREATE PROCEDURE append(stores store_type[]) LANGUAGE sql AS 'INSERT INTO stores SELECT * FROM unnest(stores)';
CALL bulk_write('SELECT * FROM noisy()', 'append', options => '{"batch_size": 1}');
SELECT count(*) FROM stores WHERE staff <= 3;

-- The procedure may truncate its own source.
CREATE TABLE queue AS TABLE feed;
CREATE PROCEDURE drain(stores store_type[]) LANGUAGE sql AS 'TRUNCATE queue';
CALL bulk_write('queue', 'drain', options => '{"batch_size": 1}');

-- Scripts run once each, and the source sees what the first one did.
TRUNCATE stores;
CALL bulk_write('queue', 'append', options => $${
    "batch_size": 2,
    "before": "INSERT INTO queue TABLE feed; INSERT INTO stores (city) VALUES ('before')",
    "after": "INSERT INTO stores (city, staff) SELECT 'after', count(*) FROM stores; DROP TABLE queue"
}$$);
SELECT city, staff FROM stores;
CALL bulk_write('feed', 'append', options => '{"before": "TRUNCATE stores", "after": "SELECT 1 / 0"}');
CALL bulk_write('feed', 'append', options => '{"before": "TRUNCATE stores; COMMIT"}');
SELECT count(*) FROM stores;

-- A call's size counts values as they are unpacked.
CREATE TABLE bulky AS SELECT repeat('x', 400000) AS city, ''::varchar(5) AS zip, n AS staff FROM generate_series(1, 4) AS n;
SELECT sum(pg_column_size(city)) < 100000 AS is_compressed FROM bulky;
CALL bulk_write('bulky', 'append', options => '{"max_call_size": "1MB"}');
\echo :LAST_ERROR_SQLSTATE
CALL bulk_write('bulky', 'append', options => '{"max_call_size": "1MB", "batch_size": 2}');
SELECT count(*) FROM stores WHERE city = repeat('x', 400000);
CALL bulk_write('SELECT city, zip, n AS staff FROM bulky, generate_series(1, 100) AS n', 'append');

-- Options.
CALL bulk_write('feed', 'show', options => '{"batchsize": 2}');
CALL bulk_write('feed', 'show', options => '{"batch_size": 0}');
CALL bulk_write('feed', 'show', options => '{"max_call_size": "lots"}');
CALL bulk_write('feed', 'show', options => '{"max_call_size": "2GB"}');
CALL bulk_write('feed', 'show', options => '{"retry_delay": "soon"}');
CALL bulk_write('feed', 'show', options => '{"batch_timeout": -1}');
CALL bulk_write('feed', 'show', options => '{"delimiter": ";"}');

SET client_min_messages = warning;
DROP SCHEMA bulk_write CASCADE;
