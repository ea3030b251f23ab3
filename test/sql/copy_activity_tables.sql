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

-- Keys in any letter case, the upsert's options, skipped rows and the log. No temporary table is needed.
CREATE TABLE lines (order_id int, line_no int, quantity int CHECK (quantity > 0), changed int, PRIMARY KEY (order_id, line_no));
INSERT INTO lines VALUES (1, 1, 5, 9), (1, 2, 5, 1);
CREATE VIEW line_feed ("OrderId", "LineNo", "Quantity", "Changed") AS VALUES (1, 1, 6, 2), (1, 2, 7, 2), (1, 3, 0, 2);
SET client_min_messages = error;
CALL copy_activity('{"sink": {"writeBehavior": "upsert", "upsertSettings": {"keys": ["OrderId", "LineNo"]}}, "enableSkipIncompatibleRow": true}',
                   'line_feed', '{"table": "Lines"}', options => '{"version": "Changed", "reject_table": "rejects", "log_table": "loads"}');
CALL copy_activity('{"sink": {}, "enableSkipIncompatibleRow": true}',
                   'line_feed', '{"table": "Lines"}', options => '{"reject_table": "rejects", "log_table": "loads"}');
CREATE PROCEDURE ignore_lines(batch lines[]) LANGUAGE sql AS 'SELECT';
CALL copy_activity('{"sqlWriterStoredProcedureName": "ignore_lines"}', 'TABLE lines',
                   options => '{"log_table": "loads", "batch_size": 1, "commit": "batch"}');
RESET client_min_messages;
SELECT * FROM lines ORDER BY line_no;
SELECT line, sql_error_code FROM rejects ORDER BY 1, 2;
SELECT target, source, status, (SELECT jsonb_object_agg(key, value) FROM jsonb_each(counts) WHERE value <> '0') AS counts
FROM loads ORDER BY started_at;
SELECT pg_my_temp_schema();

-- A sequence that the column does not own moves past the given values too.
CREATE SEQUENCE shared;
CREATE TABLE numbered (id int PRIMARY KEY DEFAULT nextval('shared'));
CALL copy_activity('{}', 'SELECT generate_series(1, 50) AS id', '{"table": "numbered"}');
SELECT nextval('shared');

-- autoCreate makes a missing table, also when the script has just dropped it.
CALL copy_activity('{"tableOption": "autoCreate"}', $$SELECT 1 AS "CustomerId", 'x'::varchar(5) AS "Name"$$,
                   '{"schema": "dbo", "table": "NewCustomers"}');
SELECT customerid, pg_typeof(customerid), name, pg_typeof(name) FROM NewCustomers;
CALL copy_activity('{"tableOption": "autoCreate", "preCopyScript": "DROP TABLE IF EXISTS NewCustomers"}',
                   'SELECT true AS flag', '{"schema": "dbo", "table": "NewCustomers"}');
TABLE NewCustomers;

-- The option "set" reads years and binary values as a field would be read.
CREATE TABLE stamped (id int, day date, mark bytea);
CALL copy_activity('{}', 'SELECT 1 AS id', '{"table": "stamped"}', options =>
    '{"two_digit_year_cutoff": 2069, "binary": "base64", "set": {"day": "04-Mar-60", "mark": "AQI="}}');
SELECT id, extract(year FROM day) AS year, mark FROM stamped;

-- An insert skips the values that do not convert, as well as the rows that the table refuses.
CREATE TABLE counted (id int CHECK (id > 0), code varchar(2));
CREATE VIEW counted_feed (id, code) AS VALUES ('1', 'a'), ('x', 'b'), ('-3', 'c'), ('4', 'long'), ('5', 'e');
CALL copy_activity('{"sink": {}, "enableSkipIncompatibleRow": true}', 'counted_feed', '{"table": "counted"}',
                   options => '{"reject_table": "uncounted", "reject_limit": 2}');
CALL copy_activity('{"sink": {}, "enableSkipIncompatibleRow": true}', 'counted_feed', '{"table": "counted"}',
                   options => '{"reject_table": "uncounted", "reject_limit": 3}');
TABLE counted;
SELECT line, column_name, sql_error_code, raw FROM uncounted ORDER BY line;
CALL copy_activity('{}', 'counted_feed', '{"table": "counted"}');

-- A table takes any amount: here more than one call of a procedure may hold.
CREATE TABLE wide (body text);
CALL copy_activity('{}', $$SELECT repeat('x', 1000000) AS body FROM generate_series(1, 140)$$, '{"table": "wide"}');
SELECT count(*), min(octet_length(body)) FROM wide;

SET client_min_messages = warning;
DROP SCHEMA copy_activity_tables CASCADE;
