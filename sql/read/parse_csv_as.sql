CREATE FUNCTION @extschema@.parse_csv_as(
    row_type anyelement, csv_data text, options jsonb = '{}')
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_as'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv_as(
    row_type anyelement, csv_data bytea, options jsonb = '{}')
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_as'
LANGUAGE c STABLE PARALLEL SAFE SUPPORT csvparse_internal.reader_support;

CREATE FUNCTION @extschema@.parse_csv_as(
    row_type anyelement, csv_data @extschema@.csv_file, options jsonb = '{}')
RETURNS SETOF anyelement
AS 'MODULE_PATHNAME', 'csvparse_parse_csv_as'
LANGUAGE c VOLATILE PARALLEL RESTRICTED SUPPORT csvparse_internal.reader_support;

COMMENT ON FUNCTION @extschema@.parse_csv_as(anyelement, text, jsonb)
IS 'the records of CSV as rows of a type, matched by the header';
COMMENT ON FUNCTION @extschema@.parse_csv_as(anyelement, bytea, jsonb)
IS 'the records of CSV as rows of a type, matched by the header';
COMMENT ON FUNCTION @extschema@.parse_csv_as(anyelement, @extschema@.csv_file, jsonb)
IS 'the records of CSV as rows of a type, matched by the header';
