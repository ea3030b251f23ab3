CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data text, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_bulk_write_csv' LANGUAGE c;

CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data bytea, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_bulk_write_csv' LANGUAGE c;

CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data @extschema@.csv_file, procedure_name text,
    parameters jsonb = '{}', options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_bulk_write_csv' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.bulk_write_csv(text, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
COMMENT ON PROCEDURE @extschema@.bulk_write_csv(bytea, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
COMMENT ON PROCEDURE @extschema@.bulk_write_csv(@extschema@.csv_file, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
