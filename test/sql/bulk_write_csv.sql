\set SHOW_CONTEXT never
CREATE SCHEMA bulk_write_csv;
SET search_path = bulk_write_csv, public;

CREATE TYPE store_type AS (city text, zip varchar(5), staff int);
CREATE PROCEDURE show(stores store_type[], region text = '-') LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '%: %', region, to_jsonb(stores);
END
$$;

-- Each kind of source, with columns by name.
CALL bulk_write_csv(E'Zip,City,Staff\n00731,O''Neil,3\n,"a,(b)""",\n', 'show', '{"region": "north"}');
CALL bulk_write_csv('\xfffe'::bytea || '\x63006900740079003b007a00690070000a00e9003b003100', 'show',
                    options => '{"encoding": "UTF-16", "missing_columns": "pad"}');
SELECT current_setting('data_directory') || '/bulk_write_csv.csv' AS path \gset
COPY (SELECT 'c' || n AS city, n AS zip, n AS staff FROM generate_series(1, 3) AS n) TO :'path' (FORMAT csv, HEADER);
CALL bulk_write_csv(csv_file(:'path'), 'show', options => '{"batch_size": 2, "commit": "batch"}');

-- No rows are an empty array, but NULL is not a file.
CALL bulk_write_csv('city,zip,staff', 'show');
CALL bulk_write_csv('', 'show');
CALL bulk_write_csv(NULL::bytea, 'show');

-- Reading options apply once, in the reader.
CALL bulk_write_csv(E'title\ntown|zip|staff|more\n"NULL"|NULL|1|x', 'show',
                    options => '{"columns": {"town": "city"}, "null": "NULL"}');
CALL bulk_write_csv(E'Oslo\t0150\t2\r\n', 'show', options => '{"dialect": "bcp"}');
CALL bulk_write_csv(E'city,zip,staff\na,1,x\nb,2,2', 'show', options => '{"on_error": "ignore"}');
CALL bulk_write_csv('city,zip,staff', 'show', options => '{"reject_table": "rejects"}');

-- A bad file fails before the first call.
CALL bulk_write_csv(E'city,zip,staff\na,1,1\nb,123456,2', 'show', options => '{"batch_size": 1, "commit": "batch"}');
CALL bulk_write_csv(E'city,zip\na,1', 'show');
CALL bulk_write_csv(E'city,zip,staf\na,1,1', 'show');

-- A table as the type.
CREATE DOMAIN level AS int NOT NULL DEFAULT 9;
CREATE TABLE stock (id int PRIMARY KEY, quantity int NOT NULL DEFAULT 1, level level,
                    doubled int GENERATED ALWAYS AS (quantity * 2) STORED);
CREATE PROCEDURE show_stock(items stock[]) LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', items; END $$;
CALL bulk_write_csv(E'id\n1\n2', 'show_stock');
CALL bulk_write_csv(E'id,quantity,level,doubled\n1,5,1,0', 'show_stock');
\set VERBOSITY terse
CALL bulk_write_csv(E'id,quantity\n1,', 'show_stock');
CALL bulk_write_csv(E'id\n1\n1', 'show_stock');
\set VERBOSITY default

-- The procedure may load, upsert and write in bulk itself.
CREATE TABLE stores (city text PRIMARY KEY, zip text, staff int);
CREATE TABLE stage (LIKE stores);
CREATE PROCEDURE merge_stores(batch store_type[]) LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE stage;
    INSERT INTO stage SELECT * FROM unnest(batch);
    PERFORM load_csv('stage', E'city,zip,staff\nloaded,0,0');
    CALL upsert_from_stage('stores', 'stage');
    CALL bulk_write('stage', 'show', options => '{"batch_size": 2}');
END
$$;
SET client_min_messages = warning;
CALL bulk_write_csv(E'city,zip,staff\na,1,1\nb,2,2\na,1,3', 'merge_stores', options => '{"batch_size": 2, "commit": "batch"}');
SELECT * FROM stores ORDER BY city;

DROP SCHEMA bulk_write_csv CASCADE;
