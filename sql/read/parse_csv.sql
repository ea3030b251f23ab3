CREATE FUNCTION @extschema@.parse_csv(
    csv_data text, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, col1 text, col2 text, col3 text, col4 text, col5 text)
AS 'MODULE_PATHNAME', 'csvparse_parse_csv'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv(
    csv_data bytea, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, col1 text, col2 text, col3 text, col4 text, col5 text)
AS 'MODULE_PATHNAME', 'csvparse_parse_csv'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv(
    csv_data @extschema@.csv_file, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, col1 text, col2 text, col3 text, col4 text, col5 text)
AS 'MODULE_PATHNAME', 'csvparse_parse_csv'
LANGUAGE c VOLATILE PARALLEL RESTRICTED SUPPORT csvparse_internal.reader_support;

COMMENT ON FUNCTION @extschema@.parse_csv(text, text, boolean, jsonb)
IS 'the records of CSV, as five text columns';
COMMENT ON FUNCTION @extschema@.parse_csv(bytea, text, boolean, jsonb)
IS 'the records of CSV, as five text columns';
COMMENT ON FUNCTION @extschema@.parse_csv(@extschema@.csv_file, text, boolean, jsonb)
IS 'the records of CSV, as five text columns';
