-- The sinks of a copy activity that has no procedure.

CREATE FUNCTION csvparse_internal.table_row_type(target regclass) RETURNS regtype
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT reltype::regtype FROM pg_class WHERE oid = target
$$;

-- Inserts those columns of rows that have the type of the table "shape".
CREATE FUNCTION csvparse_internal.insert_sink(target regclass, shape regclass, columns text[])
RETURNS csvparse_internal.bulk_sink
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    sink csvparse_internal.bulk_sink;
    counter text;
BEGIN
    PERFORM csvparse_internal.require_right(target, 'INSERT', columns);
    sink.name := csvparse_internal.qualified_table(target);
    sink.row_type := csvparse_internal.table_row_type(shape);
    sink.is_table := true;
    sink.statement := format($sql$
        INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE
        SELECT %2$s FROM %3$s
    $sql$, sink.name, csvparse_internal.identifier_list(columns), csvparse_internal.given_rows());

    FOR counter IN
        SELECT c FROM unnest(columns) AS c WHERE pg_get_serial_sequence(sink.name, c) IS NOT NULL
    LOOP
        sink.statement := sink.statement || format($sql$;
            SELECT csvparse_internal.advance_identity(
                %1$L, %2$L, pg_catalog.min(%2$I)::bigint, pg_catalog.max(%2$I)::bigint)
            FROM %3$s
        $sql$, sink.name, counter, csvparse_internal.given_rows());
    END LOOP;
    RETURN sink;
END
$$;

-- Stages all rows before it applies any, so the result does not depend on where batches end.
CREATE FUNCTION csvparse_internal.upsert_sink(target regclass, columns text[], settings jsonb)
RETURNS csvparse_internal.bulk_sink
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    keys jsonb := csvparse_internal.properties(
        settings, 'upsertSettings', '{keys}', '{useTempDB, interimSchemaName}') -> 'keys';
    stage text := format('pg_temp.%I', 'copy_activity_' || gen_random_uuid());
    target_name text := csvparse_internal.qualified_table(target);
    sink csvparse_internal.bulk_sink;
BEGIN
    IF jsonb_typeof(keys) <> 'array' THEN
        PERFORM csvparse_internal.reject_property(
            'the keys of upsertSettings', 'an array of column names');
    END IF;

    EXECUTE format('CREATE TABLE %s AS SELECT %s FROM %s WITH NO DATA',
                   stage, csvparse_internal.identifier_list(columns), target_name);
    sink := csvparse_internal.insert_sink(stage::regclass, target, columns);
    sink.name := target_name;
    sink.final_statement := format($sql$
        CALL %4$s.upsert_from_stage(target_table => %1$L, source_table => %2$L, key => %3$L);
        DROP TABLE %2$s
    $sql$, target_name, stage,
           csvparse_internal.identifier_list(ARRAY(SELECT jsonb_array_elements_text(keys))),
           '@extschema@');
    RETURN sink;
END
$$;

-- For tableOption "autoCreate". Names are folded, so that they need no quotes, as on SQL Server.
CREATE FUNCTION csvparse_internal.create_table_statement(
    name text, source csvparse_internal.bulk_source, caller_path name[])
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    home regnamespace := (csvparse_internal.schemas_for(
        name, csvparse_internal.user_schemas(caller_path)))[1];
BEGIN
    IF home IS NULL THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('no schema to create "%s" in', name),
            HINT = 'Name a schema in the dataset, or set search_path.';
    END IF;
    source.names := ARRAY(SELECT lower(n) FROM unnest(source.names) AS n);
    RETURN format('CREATE TABLE %s.%I AS %s WITH NO DATA', home,
                  lower((csvparse_internal.split_name(name)).object_name),
                  csvparse_internal.source_query(source));
END
$$;
