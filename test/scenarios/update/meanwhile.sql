-- The new library under the old definitions. Any of these may fail, and none may crash.
BEGIN;
\set ON_ERROR_ROLLBACK on
TABLE typed;
TABLE untyped;
TABLE fields;
TABLE checked;
TABLE sniffed;
TABLE from_file;
SELECT load_items(E'id,version,name\n10,1,j');
SELECT load_csv('items', E'id,version,name\nx,1,j', '{"reject_table": "rejects"}');
SELECT load_csv('items', E'id,version,name\n11,1,j', '{"mode": "upsert", "log_table": "log"}');
SELECT apply_csv('items', E'id,version,name\n12,1,k', version => 'version');
CALL upsert_from_stage('items', 'typed', NULL, 'version', NULL);
CALL bulk_write('SELECT 13 AS id, 1 AS version, null AS name', 'take_items');
CALL bulk_write_csv(E'id,version,name\n14,1,n', 'take_items');
CALL bulk_insert('items', E'15\t1\to\r\n'::bytea);
CALL copy_activity('{"sink": {"sqlWriterStoredProcedureName": "take_items"}}', 'typed');
COPY items FROM 'PG_VERSION' (FORMAT csvparse);
ROLLBACK;
SELECT 'still connected';
