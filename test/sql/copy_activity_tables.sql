\set SHOW_CONTEXT never
CREATE SCHEMA copy_activity_tables;
SET search_path = copy_activity_tables, public;

CREATE TABLE "Order Lines" (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sku varchar(3) NOT NULL,
    quantity int DEFAULT 1,
    doubled int GENERATED ALWAYS AS (quantity * 2) STORED,
    note text
);
\set dataset '{"properties": {"type": "AzureSqlTable", "schema": [], "typeProperties": {"schema": "dbo", "table": "Order Lines"}}}'

-- With no procedure the rows are inserted, and what the source lacks is left to the table.
CALL copy_activity('{"type": "AzureSqlSink", "writeBehavior": "insert"}', $$SELECT 'a' AS "SKU"$$, :'dataset');
CALL copy_activity('{"writeBatchSize": 1, "tableOption": "autoCreate"}',
                   $$SELECT * FROM (VALUES (40, 'b', '5', 0), (41, 'c', NULL, 0)) AS v(id, sku, quantity, doubled)$$,
                   '{"tableName": "[dbo].[order_lines]"}');
CALL copy_activity('{}', $$SELECT 'd' AS sku$$, :'dataset');
TABLE "Order Lines";

-- A failure undoes the script too.
CALL copy_activity('{"preCopyScript": "TRUNCATE TABLE [Order Lines]"}', $$SELECT 'long' AS sku$$, :'dataset');
CALL copy_activity('{}', $$SELECT 'e' AS sku, 2 AS quantty$$, :'dataset');
CALL copy_activity('{}', $$SELECT 'e' AS sku$$, '{"table": "order_line"}');
CALL copy_activity('{}', $$SELECT 'e' AS sku$$, '{"table": {"value": "@dataset().name", "type": "Expression"}}');
SELECT count(*) FROM "Order Lines";

-- An upsert goes by the given keys, or else the primary key, and leaves other columns alone.
CALL copy_activity('{"WriteBehavior": "Upsert", "upsertSettings": {"useTempDB": true, "keys": ["SKU"]}, "writeBatchSize": 1}',
                   $$SELECT * FROM (VALUES ('a', 'old'), ('z', 'new')) AS v(sku, note)$$, :'dataset');
CALL copy_activity('{"sink": {"writeBehavior": "upsert"}, "translator": {"columnMappings": "k: Id, n: Quantity, s: Sku"}}',
                   $$SELECT 40 AS k, 6 AS n, 'b' AS s$$, :'dataset');
SELECT * FROM "Order Lines" ORDER BY id;
CALL copy_activity('{"writeBehavior": "upsert", "upsertSettings": {"keys": "sku"}}', $$SELECT 'a' AS sku$$, :'dataset');
\set VERBOSITY terse
CALL copy_activity('{"writeBehavior": "upsert", "upsertSettings": {"keys": ["sku"]}, "writeBatchSize": 1}',
                   $$SELECT * FROM (VALUES ('a', 'one'), ('a', 'two')) AS v(sku, note)$$, :'dataset');
\set VERBOSITY default
SELECT count(*) AS stages_left FROM pg_class WHERE relnamespace = pg_my_temp_schema();

-- autoCreate makes a missing table, also when the script has just dropped it.
CALL copy_activity('{"tableOption": "autoCreate"}', $$SELECT 1 AS "CustomerId", 'x'::varchar(5) AS "Name"$$,
                   '{"schema": "dbo", "table": "NewCustomers"}');
SELECT customerid, pg_typeof(customerid), name, pg_typeof(name) FROM NewCustomers;
CALL copy_activity('{"tableOption": "autoCreate", "preCopyScript": "DROP TABLE IF EXISTS NewCustomers"}',
                   'SELECT true AS flag', '{"schema": "dbo", "table": "NewCustomers"}');
TABLE NewCustomers;

-- A table takes any amount: here more than one call of a procedure may hold.
CREATE TABLE wide (body text);
CALL copy_activity('{}', $$SELECT repeat('x', 1000000) AS body FROM generate_series(1, 140)$$, '{"table": "wide"}');
SELECT count(*), min(octet_length(body)) FROM wide;

SET client_min_messages = warning;
DROP SCHEMA copy_activity_tables CASCADE;
