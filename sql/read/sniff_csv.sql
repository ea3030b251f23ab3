CREATE FUNCTION @extschema@.sniff_csv(
    csv_data text, options jsonb = '{}')
RETURNS TABLE (options jsonb, column_names text[], column_types text[], column_definitions text)
AS 'MODULE_PATHNAME', 'csvparse_sniff_csv'
LANGUAGE c STABLE ROWS 1;

CREATE FUNCTION @extschema@.sniff_csv(
    csv_data bytea, options jsonb = '{}')
RETURNS TABLE (options jsonb, column_names text[], column_types text[], column_definitions text)
AS 'MODULE_PATHNAME', 'csvparse_sniff_csv'
LANGUAGE c STABLE ROWS 1;

CREATE FUNCTION @extschema@.sniff_csv(
    csv_data @extschema@.csv_file, options jsonb = '{}')
RETURNS TABLE (options jsonb, column_names text[], column_types text[], column_definitions text)
AS 'MODULE_PATHNAME', 'csvparse_sniff_csv'
LANGUAGE c VOLATILE ROWS 1;

COMMENT ON FUNCTION @extschema@.sniff_csv(text, jsonb)
IS 'proposes options and columns for CSV that has no table yet';
COMMENT ON FUNCTION @extschema@.sniff_csv(bytea, jsonb)
IS 'proposes options and columns for CSV that has no table yet';
COMMENT ON FUNCTION @extschema@.sniff_csv(@extschema@.csv_file, jsonb)
IS 'proposes options and columns for CSV that has no table yet';
