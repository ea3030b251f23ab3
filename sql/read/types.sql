CREATE TYPE @extschema@.csv_file AS (path text);

COMMENT ON TYPE @extschema@.csv_file IS 'a file on the server, as a source of CSV';

CREATE FUNCTION csvparse_internal.reader_support(request internal) RETURNS internal
AS 'MODULE_PATHNAME', 'csvparse_reader_support' LANGUAGE c STRICT;
