-- One key in two spellings is one row, wherever the rows are looked for.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS lacks_icu \gset
\if :lacks_icu
\quit
\endif
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE spelled (k text COLLATE any_case, n int, version int, PRIMARY KEY (k, n)) PARTITION BY LIST (n);
CREATE TABLE spelled_all PARTITION OF spelled DEFAULT;
CREATE VIEW spelled_view AS TABLE spelled;
INSERT INTO spelled SELECT 'key' || n, 0, 1 FROM generate_series(1, 2000) AS n;
ANALYZE spelled;
CALL upsert_from_csv('spelled', E'k,n,version\nkey5,0,2\nKEY5,0,3', version => 'version');
CALL upsert_from_csv('spelled_view', E'k,n,version\nkey5,0,4\nKEY5,0,5', 'k, n', 'version');
SELECT k, version FROM spelled WHERE k = 'key5';
DROP TABLE spelled CASCADE;
DROP COLLATION any_case;
