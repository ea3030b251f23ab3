\echo Use "CREATE EXTENSION csvparse" to load this file. \quit

-- Every routine runs with its caller's rights, so the helpers are open to all.
CREATE SCHEMA csvparse_internal;
GRANT USAGE ON SCHEMA csvparse_internal TO PUBLIC;
COMMENT ON SCHEMA csvparse_internal IS 'helpers of csvparse, which change without notice';

CREATE FUNCTION @extschema@.csvparse_version() RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;

COMMENT ON FUNCTION @extschema@.csvparse_version()
IS 'version of the library; loading it enables COPY ... (FORMAT csvparse)';
