CREATE FUNCTION @extschema@.parse_csv_fields(
    csv_data text, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, line bigint, fields text[])
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_fields'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv_fields(
    csv_data bytea, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, line bigint, fields text[])
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_fields'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv_fields(
    csv_data @extschema@.csv_file, delimiter text = ',', skip_header boolean = false,
    options jsonb = '{}')
RETURNS TABLE (rownum bigint, line bigint, fields text[])
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_fields'
LANGUAGE c VOLATILE PARALLEL RESTRICTED SUPPORT csvparse_internal.reader_support;

COMMENT ON FUNCTION @extschema@.parse_csv_fields(text, text, boolean, jsonb)
IS 'the records of CSV, each as an array of any width';
COMMENT ON FUNCTION @extschema@.parse_csv_fields(bytea, text, boolean, jsonb)
IS 'the records of CSV, each as an array of any width';
COMMENT ON FUNCTION @extschema@.parse_csv_fields(@extschema@.csv_file, text, boolean, jsonb)
IS 'the records of CSV, each as an array of any width';
