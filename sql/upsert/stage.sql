-- Upserting from a table or a view.

CREATE FUNCTION csvparse_internal.stage_query(plan csvparse_internal.upsert_plan, stage regclass)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text := format('SELECT %s FROM %s AS s', plan.stage_list,
                             csvparse_internal.qualified_table(stage));
BEGIN
    IF NOT has_table_privilege(stage, 'SELECT') THEN
        PERFORM csvparse_internal.require_right(stage, 'SELECT', array_remove(
            ARRAY(SELECT stage_name FROM unnest(plan.columns)) || plan.indicator, NULL));
    END IF;

    -- A scan of a large table can start in the middle.
    IF plan.last_wins_ties THEN
        IF (SELECT relkind IN ('r', 'p', 'm') FROM pg_class WHERE oid = stage)
           AND csvparse_internal.distribution_columns(stage) IS NULL THEN
            PERFORM csvparse_internal.require_right(stage, 'SELECT', '{ctid}');
            statement := statement || ' ORDER BY s.ctid';
        END IF;
    END IF;
    RETURN statement;
END
$$;

CREATE FUNCTION csvparse_internal.upsert_stage(
    target regclass, target_key text, target_version text,
    stage regclass, stage_key text, stage_version text, indicator text, options jsonb)
RETURNS csvparse_internal.upsert_counts
LANGUAGE plpgsql AS $$
DECLARE
    plan csvparse_internal.upsert_plan;
BEGIN
    IF stage IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'the source table is null', HINT = 'Name a table or view that exists.';
    END IF;

    plan := csvparse_internal.begin_upsert(ROW(
        target, target_key, target_version, csvparse_internal.column_names(stage), stage_key,
        stage_version, indicator, NULL, csvparse_internal.check_options(options, 'upsert')));
    RETURN csvparse_internal.run_upsert(
        plan, csvparse_internal.stage_query(plan, stage), NULL::pg_catalog.text, NULL);
END
$$;
