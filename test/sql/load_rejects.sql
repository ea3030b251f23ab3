\pset null NULL
\set VERBOSITY terse
CREATE SCHEMA load_rejects;
SET search_path = load_rejects, public;

CREATE TABLE makers (id int PRIMARY KEY);
INSERT INTO makers VALUES (1);
CREATE TABLE items (id serial PRIMARY KEY, name text NOT NULL CHECK (name <> 'bad'),
                    maker int REFERENCES makers);
\set feed '''id,name,maker\n1,a,1\n1,twice,1\nx,b,1\n3,"open,1\n4,,1\n5,bad,1\n2000000000,c,9\n7,d,9\n7,e,1\n8,short'''

-- Syntax, values and constraints. Key 7 is free, since its first row was refused.
SELECT * FROM load_csv('items', :feed, '{"reject_table": "\"Item Rejects\""}');
TABLE items;
SELECT line, column_name, sql_error_code, raw, target, source, rejected_at <= now() AS is_dated
FROM "Item Rejects" ORDER BY line;
SELECT nextval('items_id_seq');

-- Past the limit all is undone. Without a reject table, a constraint stops the load.
TRUNCATE items, "Item Rejects";
SELECT * FROM load_csv('items', :feed, '{"reject_table": "\"Item Rejects\"", "reject_limit": 7}');
SELECT * FROM load_csv('items', :feed, '{"reject_table": "\"Item Rejects\"", "reject_limit": "50%"}');
SELECT * FROM load_csv('items', :feed, '{"on_error": "ignore"}');
SELECT (SELECT count(*) FROM items) AS items, (SELECT count(*) FROM "Item Rejects") AS rejects;
SELECT * FROM load_csv('items', :feed, '{"reject_table": "makers"}');
SELECT * FROM load_csv('items', :feed, '{"reject_table": "items"}');

-- Statement triggers fire once, and see just the rows that stand.
CREATE TABLE audited (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE audited_low PARTITION OF audited FOR VALUES FROM (0) TO (10);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' THEN
        RAISE NOTICE 'before';
    ELSE
        RAISE NOTICE 'added %', (SELECT array_agg(id) FROM added);
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER first BEFORE INSERT ON audited EXECUTE FUNCTION announce();
CREATE TRIGGER last AFTER INSERT ON audited REFERENCING NEW TABLE AS added EXECUTE FUNCTION announce();
SELECT * FROM load_csv('audited', E'id\n1\n2\n1\n99\n3', '{"reject_table": "rejects"}');

-- A parent may come later in the file than its child.
CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff);
SELECT * FROM load_csv('staff', E'id,boss\n1,2\n5,99\n2,3\n6,5\n3,', '{"reject_table": "rejects"}');
SELECT * FROM staff ORDER BY id;

-- Through INSERT too. An error that is not the record's fault stops the load.
CREATE VIEW positive AS SELECT * FROM makers WHERE id > 0 WITH CHECK OPTION;
SELECT * FROM load_csv('positive', E'id\n2\n-1\n1\n3', '{"reject_table": "rejects"}');
SELECT target, line, sql_error_code FROM rejects ORDER BY 1, 2;
CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
CREATE TRIGGER broken BEFORE INSERT ON makers FOR EACH ROW EXECUTE FUNCTION broken();
SELECT * FROM load_csv('makers', E'id\n7', '{"reject_table": "rejects"}');

-- Every record is loaded or rejected, once, just as row-by-row INSERTs would have it.
SELECT setseed(0.3);
CREATE TABLE feed AS
SELECT line, CASE WHEN random() < 0.01 THEN 'x' ELSE (1 + floor(random() * 400000))::text END AS id,
       CASE WHEN random() < 0.01 THEN 'bad' ELSE md5(line::text) END AS name,
       CASE WHEN random() < 0.005 THEN 9 ELSE 1 END AS maker
FROM generate_series(2, 20001) AS line;
CREATE TABLE model (LIKE items INCLUDING ALL, FOREIGN KEY (maker) REFERENCES makers);
CREATE TABLE model_rejects (line bigint, sql_error_code text, raw text);
DO $$
DECLARE
    r feed;
BEGIN
    FOR r IN SELECT * FROM feed ORDER BY line LOOP
        BEGIN
            INSERT INTO model VALUES (r.id::int, r.name, r.maker);
        EXCEPTION WHEN OTHERS THEN
            INSERT INTO model_rejects VALUES (r.line, SQLSTATE, concat_ws(',', r.id, r.name, r.maker));
        END;
    END LOOP;
END
$$;

TRUNCATE rejects;
SET client_min_messages = error;
SELECT loaded + rejected AS records, rejected > 500 AS has_many_rejects
FROM load_csv('items', (SELECT E'id,name,maker\n' || string_agg(concat_ws(',', id, name, maker), E'\n' ORDER BY line)
                        FROM feed), '{"reject_table": "rejects"}');
SELECT ARRAY(SELECT i::text FROM items AS i ORDER BY id) = ARRAY(SELECT m::text FROM model AS m ORDER BY id) AS same_rows,
       ARRAY(SELECT (line, sql_error_code, raw)::text FROM rejects ORDER BY line)
       = ARRAY(SELECT m::text FROM model_rejects AS m ORDER BY line) AS same_rejects;

DROP SCHEMA load_rejects CASCADE;
