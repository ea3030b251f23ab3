CREATE FUNCTION @extschema@.load_csv(
    target_table regclass, csv_data text, options jsonb = '{}')
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load'
LANGUAGE c ROWS 1;

CREATE FUNCTION @extschema@.load_csv(
    target_table regclass, csv_data bytea, options jsonb = '{}')
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load'
LANGUAGE c ROWS 1;

CREATE FUNCTION @extschema@.load_csv(
    target_table regclass, csv_data @extschema@.csv_file, options jsonb = '{}')
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load'
LANGUAGE c ROWS 1;

COMMENT ON FUNCTION @extschema@.load_csv(regclass, text, jsonb)
IS 'loads CSV into a table, with the checks of COPY';
COMMENT ON FUNCTION @extschema@.load_csv(regclass, bytea, jsonb)
IS 'loads CSV into a table, with the checks of COPY';
COMMENT ON FUNCTION @extschema@.load_csv(regclass, @extschema@.csv_file, jsonb)
IS 'loads CSV into a table, with the checks of COPY';
