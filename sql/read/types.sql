CREATE TYPE @extschema@.csv_file AS (path text);

COMMENT ON TYPE @extschema@.csv_file IS 'a file on the server, as a source of CSV';
