CREATE PROCEDURE @extschema@.bulk_write(
    source text, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_bulk_write' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.bulk_write(text, text, jsonb, jsonb)
IS 'calls a procedure with the rows of a table or query as an array, like a table-valued parameter';
