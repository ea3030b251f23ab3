CREATE FUNCTION @extschema@.export_csv(source text, path text, options jsonb = '{}')
RETURNS bigint
AS 'MODULE_PATHNAME', 'csvparse_export_csv'
LANGUAGE c;

CREATE FUNCTION @extschema@.to_csv(source text, options jsonb = '{}')
RETURNS bytea
AS 'MODULE_PATHNAME', 'csvparse_to_csv'
LANGUAGE c;

COMMENT ON FUNCTION @extschema@.export_csv(text, text, jsonb)
IS 'writes a table, view or query to a file on the server, and returns the number of rows';
COMMENT ON FUNCTION @extschema@.to_csv(text, jsonb)
IS 'returns a table, view or query as the bytes of a file';
