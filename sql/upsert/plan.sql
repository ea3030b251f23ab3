-- Resolving a call against the catalog.

CREATE FUNCTION csvparse_internal.plan_target(
    INOUT plan csvparse_internal.upsert_plan, request csvparse_internal.upsert_request)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind "char" := (SELECT relkind FROM pg_class WHERE oid = request.target);
    output_columns text[] := csvparse_internal.column_names(request.output_table);
BEGIN
    IF (kind IN ('r', 'p', 'f', 'v')) IS NOT TRUE THEN
        RAISE wrong_object_type USING
            MESSAGE = format('cannot upsert into %s', request.target),
            HINT = 'The target must be a table or an updatable view.';
    ELSIF request.output_table IS NOT NULL
          AND NOT output_columns @> '{action, key, old_row, new_row}' THEN
        RAISE undefined_column USING
            MESSAGE = format('%s is not an output table', request.output_table),
            HINT = 'Name a new table, or one with action text, key jsonb, old_row jsonb '
                   'and new_row jsonb.';
    END IF;

    plan.target := request.target;
    plan.target_name := csvparse_internal.qualified_table(request.target);
    plan.output_table := request.output_table;
    plan.tombstones := csvparse_internal.tombstones_of(request.target);
    plan.relations := csvparse_internal.table_tree(request.target)
                      || array_remove(ARRAY[plan.tombstones, plan.output_table], NULL);
    plan.is_foreign := csvparse_internal.has_foreign_rows(request.target);
    plan.is_distributed := csvparse_internal.distribution_columns(request.target) IS NOT NULL;
    plan.is_remote := plan.is_foreign OR plan.is_distributed;
END
$$;

CREATE FUNCTION csvparse_internal.plan_options(
    INOUT plan csvparse_internal.upsert_plan, options jsonb)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    feed record := csvparse_internal.describe_feed(options);
BEGIN
    plan.operations := csvparse_internal.operations_by_spelling(feed.operations);
    plan.last_wins_ties := options ->> 'on_tie' = 'last';
    plan.delete_rank := CASE WHEN feed.upsert_wins_ties THEN -1
                             WHEN plan.last_wins_ties THEN 0
                             ELSE 1 END;
    plan.partial := (options -> 'partial')::boolean;
    plan.delete_missing := (options -> 'delete_missing')::boolean;

    IF plan.delete_missing AND plan.key_count = 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the option "delete_missing" needs a key',
            HINT = 'Name the key columns. To replace every row, truncate the target and append.';
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.plan_statements(INOUT plan csvparse_internal.upsert_plan)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bounding text;
BEGIN
    -- The C writers make no output, check no domain on a soft delete's mark, and skip rules. A table
    -- that refers to itself must have its inserts in the same statement as its updates.
    plan.inserts_apart := NOT plan.is_distributed
        AND plan.output_table IS NULL
        AND NOT EXISTS (SELECT FROM pg_attribute
                        WHERE (attrelid, attnum) = (plan.target, plan.soft_delete_attnum)
                          AND atttypid <> (plan.soft_delete).type)
        AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class = plan.target AND ev_type = '3')
        AND NOT EXISTS (SELECT FROM pg_constraint
                        WHERE conrelid = ANY (plan.relations::oid[])
                          AND confrelid = ANY (plan.relations::oid[]));

    plan.edits_in_any_order := cardinality(csvparse_internal.table_tree(plan.target)) = 1
        AND NOT EXISTS (
            SELECT FROM pg_index
            WHERE indrelid = plan.target AND (indisunique OR indisexclusion)
              AND NOT (indkey::smallint[] <@ plan.attnums[:plan.key_count] AND indpred IS NULL));

    SELECT concat_ws(', ', string_agg(format('s.%I', stage_name), ', '),
                     's.' || quote_ident(plan.indicator) || '::pg_catalog.text')
    INTO plan.stage_list FROM unnest(plan.columns);

    FOR i IN 1 .. 3 LOOP
        bounding := (ARRAY['range', 'list', 'none'])[i];
        CONTINUE WHEN bounding = 'list' AND NOT csvparse_internal.can_list_keys(plan);
        plan.writes[i] := csvparse_internal.write_statement(plan, bounding);
        CONTINUE WHEN bounding = 'none' AND NOT plan.delete_missing;
        plan.row_locks[i] := csvparse_internal.row_lock(plan, bounding);
        plan.target_scans[i] := csvparse_internal.target_scan(plan, bounding);
        plan.tombstone_scans[i] := csvparse_internal.tombstone_scan(plan, bounding);
    END LOOP;

    plan.known_rows_scan := csvparse_internal.known_rows_scan(plan);
    plan.before_write := csvparse_internal.each_copied_spool(plan, 'CREATE TABLE %s AS TABLE %s');
    plan.after_write := csvparse_internal.each_copied_spool(plan, 'DROP TABLE %s');
    plan.tombstone_write := csvparse_internal.tombstone_write(plan);
END
$$;

CREATE FUNCTION csvparse_internal.make_upsert_plan(request csvparse_internal.upsert_request)
RETURNS csvparse_internal.upsert_plan
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    plan csvparse_internal.upsert_plan;
    partitioned_by text[] :=
        csvparse_internal.partition_columns(request.target, only_foreign => false);
BEGIN
    plan := csvparse_internal.plan_target(plan, request);
    plan := csvparse_internal.plan_columns(plan, request);
    plan.has_indicator := plan.indicator IS NOT NULL;
    SELECT array_agg(coalesce(attnum, 0)), array_agg(updatable IS TRUE),
           array_agg((name = ANY (partitioned_by)) IS TRUE),
           count(*) FILTER (WHERE role = 'key'), count(*) FILTER (WHERE role = 'version')
    INTO plan.attnums, plan.updatable, plan.partition_keys, plan.key_count, plan.version_count
    FROM unnest(plan.columns);
    plan.soft_delete_attnum := coalesce((plan.soft_delete).attnum, 0);
    plan.key_slots := csvparse_internal.each_key(plan, '%2$s');
    plan := csvparse_internal.plan_options(plan, request.options);

    PERFORM csvparse_internal.require_fitting_tombstones(plan);
    PERFORM csvparse_internal.require_upsert_rights(plan);
    RETURN csvparse_internal.plan_statements(plan);
END
$$;

-- make_upsert_plan, remembered until something that the plan depends on changes.
CREATE FUNCTION csvparse_internal.kept_upsert_plan(request csvparse_internal.upsert_request)
RETURNS csvparse_internal.upsert_plan
AS 'MODULE_PATHNAME', 'csvparse_kept_upsert_plan' LANGUAGE c STRICT;
