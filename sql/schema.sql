\echo Use "CREATE EXTENSION csvparse" to load this file. \quit

-- This file runs once. An update replaces what the other files create.

-- Every routine runs with its caller's privileges, so the helpers are open to all.
CREATE SCHEMA csvparse_internal;
GRANT USAGE ON SCHEMA csvparse_internal TO PUBLIC;
COMMENT ON SCHEMA csvparse_internal IS 'helpers of csvparse, which change without notice';

CREATE TYPE @extschema@.csv_file AS (path text);

COMMENT ON TYPE @extschema@.csv_file IS 'a file on the server, as a source of CSV';
