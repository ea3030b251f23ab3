-- What runs the caller's SQL or commits has no SET clause, so every name in it is qualified.

CREATE PROCEDURE csvparse_internal.send_rows(
    query text, query_parameter anyelement,
    sink csvparse_internal.bulk_sink, settings csvparse_internal.bulk_settings,
    OUT row_count bigint, OUT call_count bigint)
AS 'MODULE_PATHNAME', 'csvparse_send_rows' LANGUAGE c;

CREATE FUNCTION csvparse_internal.routine_sink(
    routines oid[], parameters jsonb, options jsonb, rows_parameter text = NULL)
RETURNS csvparse_internal.bulk_sink
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    chosen record;
    sink csvparse_internal.bulk_sink;
BEGIN
    IF jsonb_typeof(parameters) <> 'object' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'parameters must be a JSON object',
            HINT = 'Write them as ''{"name": value}''.';
    END IF;

    chosen := csvparse_internal.choose_routine(
        routines, parameters, options ->> 'table_type', rows_parameter);
    IF NOT has_function_privilege(chosen.routine, 'EXECUTE') THEN
        PERFORM csvparse_internal.deny('EXECUTE', 'ROUTINE', chosen.routine::regprocedure::text);
    END IF;

    sink.name := csvparse_internal.routine_name(chosen.routine);
    sink.is_table := false;
    SELECT p.row_type, csvparse_internal.key_checks(p.row_type), c.statement, c.arguments
    INTO sink.row_type, sink.key_checks, sink.statement, sink.arguments
    FROM csvparse_internal.routine_parameters(chosen.routine) AS p,
         csvparse_internal.routine_call(chosen.routine, chosen.rows_place, parameters) AS c
    WHERE p.place = chosen.rows_place;
    RETURN sink;
END
$$;

CREATE PROCEDURE csvparse_internal.call_with_rows(
    source csvparse_internal.bulk_source, query_parameter anyelement,
    sink csvparse_internal.bulk_sink, options jsonb, warn_of_batches boolean = false)
LANGUAGE plpgsql
AS $$
DECLARE
    row_count bigint;
    call_count bigint;
BEGIN
    CALL csvparse_internal.send_rows(
        csvparse_internal.source_query(
            csvparse_internal.match_source(source, sink.row_type, options)),
        query_parameter, sink, csvparse_internal.settings_from(options), row_count, call_count);
    RAISE NOTICE 'sent % to % in %', csvparse_internal.counted(row_count, 'row'), sink.name,
        csvparse_internal.counted(call_count, 'call');

    IF warn_of_batches AND call_count OPERATOR(pg_catalog.>) 1 THEN
        RAISE WARNING 'writeBatchSize split the rows over % calls of %', call_count, sink.name USING
            DETAIL = 'A procedure that deletes before it inserts keeps only the last batch.',
            HINT = 'Remove writeBatchSize to send all rows in one call.';
    END IF;
END
$$;

CREATE PROCEDURE @extschema@.bulk_write(
    source text, procedure_name text, parameters jsonb = '{}', options jsonb = '{}')
LANGUAGE plpgsql
AS $$
DECLARE
    checked pg_catalog.jsonb := csvparse_internal.check_options(options, 'bulk');
    sink csvparse_internal.bulk_sink := csvparse_internal.routine_sink(
        csvparse_internal.find_routines(procedure_name, pg_catalog.current_schemas(true)),
        parameters, checked);
BEGIN
    CALL csvparse_internal.call_with_rows(
        csvparse_internal.rename_source(csvparse_internal.find_source(source), checked),
        NULL::pg_catalog.text, sink, checked);
END
$$;

COMMENT ON PROCEDURE @extschema@.bulk_write(text, text, jsonb, jsonb)
IS 'calls a procedure with the rows of a table or query as an array, like a table-valued parameter';
