CREATE FUNCTION @extschema@.csv_file(path text) RETURNS @extschema@.csv_file
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW(path)::@extschema@.csv_file;

COMMENT ON FUNCTION @extschema@.csv_file(text)
IS 'names a file on the server as a source of CSV; reading it needs pg_read_server_files';
