-- Makes a table for a file and loads it: psql -v file=data.csv -v options='{}' -f any_file.sql
\set ON_ERROR_STOP on
CREATE EXTENSION IF NOT EXISTS csvparse;

-- If anything fails, neither the table nor the large object stays.
BEGIN;

-- A large object carries the file's exact bytes to the server, up to 1 GB.
\lo_import :file
\set object :LASTOID

SELECT options, column_definitions FROM sniff_csv(lo_get(:object), :'options') \gset
\echo 'Options:' :options
\echo 'Columns:' :column_definitions

CREATE TABLE imported (:column_definitions);
SELECT * FROM load_csv('imported', lo_get(:object), :'options');
\lo_unlink :object
COMMIT;

SELECT * FROM imported LIMIT 10;
