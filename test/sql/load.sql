\pset null NULL
SET DateStyle = ISO;
CREATE SCHEMA load;
SET search_path = load, public;

-- Columns that the file lacks get their defaults, and a generated column's field is ignored.
CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone int, item text NOT NULL,
                     quantity int DEFAULT 1 CHECK (quantity > 0),
                     doubled int GENERATED ALWAYS AS (quantity * 2) STORED);
ALTER TABLE orders DROP COLUMN gone;
CREATE UNIQUE INDEX ON orders (lower(item));
SELECT * FROM load_csv('orders', E'item,doubled\nbolt,not read');
SELECT * FROM load_csv('orders', E'ID;Item;Quantity\n40;nut;\n7;nail;3');
SELECT (load_csv('orders', E'id,item,quantity\n1,washer,', '{"keep_identity": false, "keep_nulls": false}')).*;
SELECT * FROM load_csv('orders', '5000,with,2,0', '{"header": false}');
SELECT * FROM load_csv('orders', '8,without,2', '{"header": false}');
INSERT INTO orders (item) VALUES ('next');
SELECT * FROM orders ORDER BY id;

-- Each error names its line, and leaves the table and its sequence as they were.
\set VERBOSITY default
SELECT * FROM load_csv('orders', E'id,item\n9000,a\n9001,\n9002,c');
SELECT * FROM load_csv('orders', E'id,item,quantity\n9000,"a\nb",1\n9001,c,0');
SELECT * FROM load_csv('orders', E'id,item\n9000,a\n9001,BOLT\n9002,c');
SELECT * FROM load_csv('orders', E'id,item\n9000,a\nx,b');
SELECT * FROM load_csv('orders', E'id\n9000');
SELECT * FROM load_csv(NULL, 'a');
SELECT count(*), (SELECT last_value FROM orders_id_seq) FROM orders;
SELECT * FROM load_csv('orders', NULL) UNION ALL SELECT * FROM load_csv('orders', '');

-- Triggers fire as under COPY, and a BEFORE trigger sees the rows above its own.
CREATE TABLE events (id int, seen bigint);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_NAME = 'after_statement' THEN
        RAISE NOTICE '% %', TG_NAME, (SELECT array_agg(id) FROM added);
    ELSIF TG_NAME = 'before_row' THEN
        NEW.seen := (SELECT count(*) FROM events);
        RETURN CASE WHEN NEW.id <> 2 THEN NEW END;
    ELSE
        RAISE NOTICE '% %', TG_NAME, NEW;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER before_statement BEFORE INSERT ON events EXECUTE FUNCTION announce();
CREATE TRIGGER before_row BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER after_row AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER after_statement AFTER INSERT ON events REFERENCING NEW TABLE AS added
EXECUTE FUNCTION announce();
SELECT * FROM load_csv('events', E'id,seen\n1,\n2,\n3,');

-- So does a volatile default, and a trigger may load too.
CREATE TABLE nested (id int);
CREATE FUNCTION count_nested() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM nested';
ALTER TABLE nested ADD above bigint DEFAULT count_nested();
CREATE FUNCTION load_more() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM load_csv('nested', E'id\n' || NEW.id * 10) WHERE NEW.id < 10;
    RETURN NULL;
END
$$;
CREATE TRIGGER more AFTER INSERT ON nested FOR EACH ROW EXECUTE FUNCTION load_more();
SELECT * FROM load_csv('nested', E'id\n1\n2');
TABLE nested;

-- Partitions, of any layout and more of them than there are batches.
CREATE TABLE parts (id int, name char(3)) PARTITION BY RANGE (id);
CREATE TABLE parts_low (name char(3), id int PRIMARY KEY);
ALTER TABLE parts ATTACH PARTITION parts_low FOR VALUES FROM (-10) TO (0);
SELECT count(*) FROM load_csv('parts', E'id,name\n-1,low');
DO $$
BEGIN
    FOR i IN 0..299 LOOP
        EXECUTE format('CREATE TABLE parts_%s PARTITION OF parts FOR VALUES FROM (%s) TO (%s)',
                       i, i * 10, i * 10 + 10);
    END LOOP;
END
$$;
SELECT * FROM load_csv('parts', (SELECT E'id,name\n' || string_agg(i * 10 % 2999 || ',x', E'\n')
                                 FROM generate_series(0, 2998) AS i));
SELECT count(*), count(*) FILTER (WHERE tableoid::regclass::text = 'parts_' || id / 10) AS in_place
FROM parts WHERE id >= 0;
TABLE parts_low;
SELECT * FROM load_csv('parts', E'id,name\n-2,a\n5000,b');
SELECT * FROM load_csv('parts_low', E'id,name\n1,a');

-- Foreign keys, deferrable keys and the domain of a column that is left out all hold.
CREATE DOMAIN required AS int NOT NULL;
CREATE TABLE lines (id int UNIQUE DEFERRABLE, order_id int REFERENCES orders, note required);
SELECT * FROM load_csv('lines', E'id,order_id,note\n1,999,0');
SELECT * FROM load_csv('lines', E'id,order_id,note\n1,1,0\n1,1,0');
SELECT * FROM load_csv('lines', E'id,order_id\n1,1', '{"missing_columns": "pad"}');

-- A view takes its rows through INSERT.
CREATE VIEW "Big; ""Orders""" AS SELECT item AS "it'em %s", quantity FROM orders WHERE quantity > 9
WITH CHECK OPTION;
SELECT * FROM load_csv('"Big; ""Orders"""', E'it''em %s,quantity\nx''); --,10');
\set SHOW_CONTEXT never
SELECT * FROM load_csv('"Big; ""Orders"""', E'it''em %s,quantity\ny,10\nz,1');
SELECT item, quantity FROM orders WHERE quantity > 9;
CREATE MATERIALIZED VIEW frozen AS SELECT 1 AS a;
SELECT * FROM load_csv('frozen', E'a\n1');

-- An empty table gets its rows in the file's order, though short ones would fit in earlier pages.
CREATE TABLE in_order (n int, body text);
SELECT loaded FROM load_csv('in_order', (SELECT string_agg(n || ',' || repeat('x', n * 37 % 900), E'\n')
                                         FROM generate_series(1, 500) AS n), '{"header": false}');
SELECT array_agg(n ORDER BY ctid) = array_agg(n ORDER BY n) FROM in_order;

-- A descending sequence moves down.
CREATE TABLE countdown (id smallint GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1));
SELECT * FROM load_csv('countdown', E'id\n-5\n7');
INSERT INTO countdown DEFAULT VALUES RETURNING id;

SET client_min_messages = warning;
DROP SCHEMA load CASCADE;
