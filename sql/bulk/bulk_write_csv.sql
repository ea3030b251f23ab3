CREATE PROCEDURE csvparse_internal.write_csv(
    csv_data anyelement, procedure_name text, parameters jsonb, options jsonb)
LANGUAGE plpgsql
AS $$
DECLARE
    checked pg_catalog.jsonb := csvparse_internal.check_options(options, 'read', 'typed', 'bulk');
    sink csvparse_internal.bulk_sink := csvparse_internal.routine_sink(
        csvparse_internal.find_routines(procedure_name, pg_catalog.current_schemas(true)),
        parameters, checked);
BEGIN
    -- The reader has applied "null" already, and knew which fields were quoted.
    CALL csvparse_internal.call_with_rows(
        csvparse_internal.csv_source(csv_data, sink.row_type, checked), csv_data, sink,
        pg_catalog.jsonb_delete(checked, 'null'));
END
$$;

CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data text, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
LANGUAGE plpgsql
AS $$ BEGIN CALL csvparse_internal.write_csv(csv_data, procedure_name, parameters, options); END $$;

CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data bytea, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
LANGUAGE plpgsql
AS $$ BEGIN CALL csvparse_internal.write_csv(csv_data, procedure_name, parameters, options); END $$;

CREATE PROCEDURE @extschema@.bulk_write_csv(
    csv_data @extschema@.csv_file, procedure_name text,
    parameters jsonb = '{}', options jsonb = '{}')
LANGUAGE plpgsql
AS $$ BEGIN CALL csvparse_internal.write_csv(csv_data, procedure_name, parameters, options); END $$;

COMMENT ON PROCEDURE @extschema@.bulk_write_csv(text, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
COMMENT ON PROCEDURE @extschema@.bulk_write_csv(bytea, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
COMMENT ON PROCEDURE @extschema@.bulk_write_csv(@extschema@.csv_file, text, jsonb, jsonb)
IS 'calls a procedure with the rows of CSV as an array, like a table-valued parameter';
