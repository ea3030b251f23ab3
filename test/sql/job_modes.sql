\i test/reading.sql
\set SHOW_CONTEXT never
CREATE TEMP TABLE items (id int PRIMARY KEY, version int, name text);
CREATE TEMP VIEW contents AS SELECT string_agg(items::text, ' ' ORDER BY id) FROM items;

SELECT * FROM load_csv('items', E'id,version,name\n1,1,a\n2,1,b', '{"mode": "append"}');
SELECT * FROM load_csv('items', E'id,version,name\n2,1,c\n3,1,d', '{"mode": "replace"}');
TABLE contents;

-- A replace that fails, or that has no rows, changes nothing.
SELECT * FROM load_csv('items', E'id,version,name\n4,1,e\nx,1,f', '{"mode": "replace"}');
SELECT * FROM load_csv('items', E'id,version,name\n', '{"mode": "replace", "source_name": "monday.csv"}');
SELECT * FROM load_csv('items', '', '{"mode": "replace"}');
SELECT * FROM load_csv('items', NULL::text, '{"mode": "replace", "expect_rows": 0}');
SELECT * FROM load_csv('items', E'id,version,name\nx,1,f', '{"mode": "replace", "on_error": "ignore"}');
TABLE contents;
SELECT * FROM load_csv('items', E'id,version,name\n', '{"mode": "replace", "expect_rows": 0}');
TABLE contents;

-- All partitions are replaced, or just the one that is named.
CREATE TEMP TABLE sales (region text, amount int) PARTITION BY LIST (region);
CREATE TEMP TABLE sales_north PARTITION OF sales FOR VALUES IN ('north');
CREATE TEMP TABLE sales_south PARTITION OF sales FOR VALUES IN ('south');
INSERT INTO sales VALUES ('north', 1), ('south', 2);
SELECT * FROM load_csv('sales_north', E'region,amount\nnorth,3', '{"mode": "replace"}');
TABLE sales;
SELECT * FROM load_csv('sales', E'region,amount\nsouth,4', '{"mode": "replace"}');
TABLE sales;

-- It never empties another table, nor rows that the caller can't see.
CREATE TEMP TABLE notes (item int REFERENCES items);
CREATE TEMP VIEW north AS SELECT * FROM sales WHERE region = 'north';
SELECT * FROM load_csv('items', E'id,version,name\n1,1,a', '{"mode": "replace"}');
SELECT * FROM load_csv('north', E'region,amount\nnorth,5', '{"mode": "replace"}');
DROP TABLE notes;
CREATE ROLE regress_replacer;
CREATE TABLE tenants (name text);
ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
GRANT INSERT ON tenants TO regress_replacer;
SET ROLE regress_replacer;
SELECT * FROM load_csv('tenants', E'name\na', '{"mode": "replace"}');
RESET ROLE;
GRANT TRUNCATE ON tenants TO regress_replacer;
SET ROLE regress_replacer;
SELECT * FROM load_csv('tenants', E'name\na', '{"mode": "replace"}');
RESET ROLE;
DROP TABLE tenants;
DROP ROLE regress_replacer;

-- An upsert counts the rows that it writes, and its options are the upsert's.
SELECT * FROM load_csv('items', E'id,version,name\n1,2,a\n2,2,b\n3,2,c', '{"mode": "upsert"}');
SELECT * FROM load_csv('items', E'op,id,version,name\nU,1,1,stale\nU,2,3,new\nD,3,3,\nI,4,1,d\nI,x,1,e',
    '{"mode": "upsert", "key": "id", "version": "version", "dml_indicator": "op", "tombstones": false, "on_error": "ignore"}');
TABLE contents;
SELECT * FROM load_csv('items', E'id,version,name\n1,2,a\n2,3,new\n', '{"mode": "upsert", "delete_missing": true}');
SELECT * FROM load_csv('items', NULL::text, '{"mode": "upsert"}');

-- A query, or a table under its T-SQL name.
CALL upsert_from_query('items', $$SELECT id, version + 1 AS version, upper(name) AS name FROM items WHERE id = 1$$);
CREATE TABLE new_items AS SELECT 5 AS id, 1 AS version, 'e' AS name;
SELECT inserted, updated FROM apply_query('items', '[dbo].[New_Items]', version => 'version');
DROP TABLE new_items;
CALL upsert_from_query('items', NULL);
TABLE contents;

-- An option of the upsert is never dropped in silence.
SELECT * FROM load_csv('items', E'id,version,name\n1,1,a', '{"key": "id"}');
SELECT * FROM load_csv('items', E'id,version,name\n1,1,a', '{"mode": "replace", "delete_missing": true}');
SELECT * FROM load_csv('items', E'id,version,name\n1,1,a', '{"mode": "merge"}');
SELECT * FROM load_csv('items', E'id,version,name\n1,1,a', '{"keep_going": true}');
