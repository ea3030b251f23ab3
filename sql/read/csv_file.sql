CREATE FUNCTION @extschema@.csv_file(path text) RETURNS @extschema@.csv_file
AS 'MODULE_PATHNAME', 'csvparse_csv_file' LANGUAGE c IMMUTABLE PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.csv_file(text)
IS 'names a file on the server as a source of CSV; reading it needs pg_read_server_files';
