-- Version 1 has no key for the parameter that takes the rows, and uses the name of the dataset's
-- table. In version 2 that may be a real table's, so it only counts if there is such a parameter.
CREATE FUNCTION csvparse_internal.activity_sink(
    sink jsonb, dataset jsonb, options jsonb, caller_path name[])
RETURNS csvparse_internal.bulk_sink
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    routines oid[] := csvparse_internal.find_routines(
        sink ->> 'sqlWriterStoredProcedureName', caller_path);
    rows_parameter text := sink ->> 'storedProcedureTableTypeParameterName';
BEGIN
    IF rows_parameter IS NULL THEN
        rows_parameter := csvparse_internal.match_name(
            (csvparse_internal.split_name(csvparse_internal.dataset_table(dataset))).object_name,
            ARRAY(SELECT DISTINCT p.name
                  FROM unnest(routines) AS r, csvparse_internal.routine_parameters(r) AS p
                  WHERE p.row_type IS NOT NULL));
    END IF;
    RETURN csvparse_internal.routine_sink(
        routines, sink -> 'storedProcedureParameters', options, rows_parameter);
END
$$;

CREATE FUNCTION csvparse_internal.read_activity(
    activity jsonb, source csvparse_internal.bulk_source, dataset jsonb, caller_path name[])
RETURNS csvparse_internal.bulk_activity
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    copy jsonb := csvparse_internal.copy_properties(activity);
    sink jsonb := csvparse_internal.sink_properties(copy);
    result csvparse_internal.bulk_activity;
BEGIN
    result.source := csvparse_internal.translate_source(source, copy);
    result.options := csvparse_internal.sink_options(sink, caller_path);

    -- A mapping says which columns to fill, and INSERT has its own rule for the others.
    IF (result.source).is_mapped OR NOT sink ? 'sqlWriterStoredProcedureName' THEN
        result.options := result.options || '{"missing_columns": "pad"}';
    END IF;

    IF sink ? 'sqlWriterStoredProcedureName' THEN
        result.routine := csvparse_internal.activity_sink(
            sink, dataset, result.options, caller_path);
        RETURN result;
    END IF;

    result.table_name := csvparse_internal.dataset_table(dataset);
    IF result.table_name IS NULL THEN
        PERFORM csvparse_internal.reject_property(
            'the dataset',
            'a dataset with "table" or "tableName" when the sink names no procedure');
    END IF;
    result.may_create := sink ->> 'tableOption' ILIKE 'autoCreate';
    IF sink ->> 'writeBehavior' ILIKE 'upsert' THEN
        result.upsert_settings := coalesce(sink -> 'upsertSettings', '{}');
    END IF;
    RETURN result;
END
$$;

CREATE PROCEDURE csvparse_internal.copy_to_table(
    activity csvparse_internal.bulk_activity, caller_path name[])
LANGUAGE plpgsql
AS $$
DECLARE
    settings csvparse_internal.bulk_settings := csvparse_internal.settings_from(activity.options);
    target pg_catalog.regclass;
    source csvparse_internal.bulk_source;
    columns pg_catalog.text[];
    sink csvparse_internal.bulk_sink;
    row_count bigint;
    call_count bigint;
BEGIN
    IF activity.may_create THEN
        -- The script goes first, because it may drop the table to have it made anew.
        EXECUTE coalesce(settings.before, '');
        settings.before := NULL;
        IF csvparse_internal.find_table(activity.table_name, caller_path, missing_ok => true)
           IS NULL THEN
            EXECUTE csvparse_internal.create_table_statement(
                activity.table_name, activity.source, caller_path);
        END IF;
    END IF;

    target := csvparse_internal.find_table(activity.table_name, caller_path);
    source := csvparse_internal.match_source(
        activity.source, csvparse_internal.table_row_type(target), activity.options);
    columns := pg_catalog.array_remove(source.names, NULL);
    IF activity.upsert_settings IS NULL THEN
        sink := csvparse_internal.insert_sink(target, target, columns);
    ELSE
        sink := csvparse_internal.upsert_sink(target, columns, activity.upsert_settings);
    END IF;

    CALL csvparse_internal.send_rows(csvparse_internal.source_query(source), NULL::pg_catalog.text,
                                     sink, settings, row_count, call_count);
    RAISE NOTICE 'copied % to %', csvparse_internal.counted(row_count, 'row'), sink.name;
END
$$;

CREATE PROCEDURE @extschema@.copy_activity(activity jsonb, source text, dataset jsonb = NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    caller_path pg_catalog.name[] := pg_catalog.current_schemas(true);
    copy csvparse_internal.bulk_activity :=
        csvparse_internal.read_activity(
            activity, csvparse_internal.find_source(source), dataset, caller_path);
BEGIN
    IF copy.table_name IS NULL THEN
        CALL csvparse_internal.call_with_rows(copy.source, NULL::pg_catalog.text, copy.routine,
                                              copy.options, warn_of_batches => true);
    ELSE
        CALL csvparse_internal.copy_to_table(copy, caller_path);
    END IF;
END
$$;

COMMENT ON PROCEDURE @extschema@.copy_activity(jsonb, text, jsonb)
IS 'runs the SQL sink of a Data Factory copy activity on the rows of a table, view or query';
