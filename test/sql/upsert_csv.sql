-- Upserting straight from CSV.
\set SHOW_CONTEXT never
CREATE SCHEMA upsert_csv;
SET search_path = upsert_csv, public;
SET DateStyle = ISO;
CREATE DOMAIN code AS varchar(3) NOT NULL DEFAULT 'new' CHECK (VALUE = lower(VALUE));
CREATE TABLE orders (id int PRIMARY KEY, version numeric(3), status code, amount numeric(6, 2) CHECK (amount > 0),
                     shipped date, doubled numeric GENERATED ALWAYS AS (amount * 2) STORED);
CREATE VIEW contents AS SELECT string_agg(o::text, ' ' ORDER BY id) FROM orders AS o;
\pset tuples_only on
\pset format unaligned

-- Columns go by name. Those that the file lacks keep their values, and a delete needs none.
CALL upsert_from_csv('orders', E'Amount,ID,Version,remark\n1.5,1,1,x\n2,2,1,y\n3,1,2,z\n', version => 'version',
                     options => '{"extra_columns": "ignore"}');
SELECT * FROM apply_csv('orders', E'op,id,version,status,doubled\nU,1,3,out,9\nD,2,2,,\n', 'id', 'version', 'op');
TABLE contents;

-- Bytes and files, with reading options.
CALL upsert_from_csv('orders', convert_to(E'Nº;amount;shipped\n1;4,5;03/04/2024\n', 'LATIN1'), options =>
    '{"encoding": "latin1", "columns": {"Nº": "id"}, "decimal_separator": ",", "date_order": "dmy"}');
SELECT current_setting('data_directory') || '/upsert_csv.csv' AS path \gset
COPY (SELECT 3 AS id, 7 AS amount) TO :'path' (FORMAT csv, HEADER);
SELECT (apply_csv('orders', csv_file(:'path'))).*;
TABLE contents;

-- Without a header, fields are the target's columns, then the version and indicator if it lacks them.
CREATE TABLE pairs (id int PRIMARY KEY, value text NOT NULL);
CALL upsert_from_csv('pairs', E'1,a\n2,b\n', dml_indicator => 'X', options => '{"header": false}');
CALL upsert_from_csv('pairs', E'1,ten,10,U\n1,nine,9,U\n2,,1,D\n', NULL, 'seq', 'op', '{"header": false, "target_version": false}');
CALL upsert_from_csv('pairs', E'I\t3\t\r\n', dml_indicator => 'op', options => '{"dialect": "bcp", "columns": ["op", "id", "value"]}');
SELECT id, quote_nullable(value) FROM pairs ORDER BY id;

-- The later line settles a tie, and a version may have another name in the target.
CALL upsert_from_csv('orders', E'id,seq,amount\n3,5,1\n3,5,2\n', version => 'seq',
                     options => '{"target_version": "version", "on_tie": "last"}');
TABLE contents;

-- Nothing to do.
SELECT * FROM apply_csv('orders', E'id,amount\n');
SELECT * FROM apply_csv('orders', '', version => 'version', dml_indicator => 'op');
SELECT * FROM apply_csv('orders', '', options => '{"operations": "sqlserver_cdc"}');
SELECT * FROM apply_csv('orders', NULL::text);

-- A bad file changes nothing.
CALL upsert_from_csv('orders', E'id,amount\n4,1\n5,lots\n');
CALL upsert_from_csv('orders', E'id,amount\n4,1\n,1\n');
CALL upsert_from_csv('orders', E'id,amount\n4,1\n4,2\n');
CALL upsert_from_csv('orders', E'id,version\n4,1.5\n', version => 'version');
CALL upsert_from_csv('orders', E'id,shipped\n4,2024-01-01 10:00\n', version => 'shipped',
                     options => '{"tombstones": false}');
CALL upsert_from_csv('orders', E'id,op,status\n4,I,\n', dml_indicator => 'op');
CALL upsert_from_csv('orders', E'id,amuont\n4,1\n');
CALL upsert_from_csv('orders', E'amount,status\n1,new\n');
CALL upsert_from_csv('orders', E'id,amount\n4,1\n', dml_indicator => 'op');
CALL upsert_from_csv('orders', E'id,amount\n4,1\n', options => '{"batch_size": 1}');
TABLE contents;

-- Bad records can be skipped, or kept with those that break the target's own constraints.
SELECT * FROM apply_csv('orders', E'id,status\n4,ok\nfive,ok\n6,BAD\n', options => '{"on_error": "ignore"}');
SELECT * FROM apply_csv('orders', E'op,id,status,amount\nD,4,,-1\nI,5,ok,-1\nI,6,BAD,1\nI,,ok,1\nI,7,ok,x\nI,8,ok,1\n',
                        dml_indicator => 'op', options => '{"reject_table": "rejects"}');
SELECT line, sql_error_code, target, raw FROM rejects ORDER BY line;
TABLE contents;

-- A snapshot must be whole.
CALL upsert_from_csv('pairs', E'id,value\n1,a\nx,b\n', options => '{"delete_missing": true, "reject_limit": 5}');
CALL upsert_from_csv('pairs', E'id,value\n1,a\n3,b\n', options => '{"delete_missing": true, "max_rows": 1}');
CALL upsert_from_csv('pairs', E'id,value\n', options => '{"delete_missing": true}');
CALL upsert_from_csv('pairs', '', options => '{"delete_missing": true}');
CALL upsert_from_csv('pairs', E'id,value\n1,a\n', options => '{"delete_missing": true, "max_rows": 1}');

-- The loading options for defaults and identities.
CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY, name text, city text DEFAULT 'unknown');
CALL upsert_from_csv('people', E'id,name,city\n40,Ann,\n', 'name', options => '{"keep_identity": false, "keep_nulls": false}');
CALL upsert_from_csv('people', E'id,name,city\n40,Bob,\n', 'name');
CALL upsert_from_csv('people', E'name\nCy\n', 'name');
SELECT * FROM people ORDER BY id;

SET client_min_messages = warning;
DROP SCHEMA upsert_csv CASCADE;
