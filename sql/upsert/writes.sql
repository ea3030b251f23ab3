-- The statements that write. They read the spools inserts, updates, deletes and tombstones.

-- Citus can send a table to its workers, but not a spool.
CREATE FUNCTION csvparse_internal.spool_name(plan csvparse_internal.upsert_plan, spool text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN plan.is_distributed THEN 'pg_temp.csvparse_' || spool ELSE spool END;

-- Writes a template, with the copy's name as %1$s and the spool's as %2$s, for each spool to copy.
CREATE FUNCTION csvparse_internal.each_copied_spool(
    plan csvparse_internal.upsert_plan, template text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg(format(template, csvparse_internal.spool_name(plan, spool), spool), '; ')
        FROM unnest(ARRAY['inserts', 'updates', 'deletes']) AS spool
        WHERE plan.is_distributed);

-- Finds the row of change c, provided that nobody has changed its version since it was judged.
CREATE FUNCTION csvparse_internal.row_match(plan csvparse_internal.upsert_plan, key_match text)
RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(' AND ', key_match, string_agg(
        format('(%1$s %2$s c.old%3$s OR %1$s IS NULL AND c.old%3$s IS NULL)',
               in_target, equals, ordinality - plan.key_count), ' AND '))
    FROM unnest(plan.columns) WITH ORDINALITY
    WHERE role = 'version' AND name IS NOT NULL
$$;

CREATE FUNCTION csvparse_internal.not_deleted_value(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN (plan.soft_delete).type = 'boolean'::regtype THEN 'false'
            WHEN (plan.soft_delete).type IS NOT NULL THEN 'NULL' END;

-- The rows for the output table, as the tail of a RETURNING list.
CREATE FUNCTION csvparse_internal.output_rows(
    plan csvparse_internal.upsert_plan, old_row text, new_row text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(', %2$s::%1$s AS old_row, %3$s::%1$s AS new_row',
                  plan.target_name, old_row, new_row)
    WHERE plan.output_table IS NOT NULL
$$;

CREATE FUNCTION csvparse_internal.output_statement(plan csvparse_internal.upsert_plan, written text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($sql$
        INSERT INTO %s (action, key, old_row, new_row)
        SELECT action, pg_catalog.jsonb_build_object(%s),
               pg_catalog.to_jsonb(old_row), pg_catalog.to_jsonb(new_row)
        FROM (%s) AS written
    $sql$, csvparse_internal.qualified_table(plan.output_table),
           csvparse_internal.each_key(plan, '%1$L, (coalesce(new_row, old_row)).%1$I'),
           written)
    WHERE plan.output_table IS NOT NULL
$$;

CREATE FUNCTION csvparse_internal.update_statement(
    plan csvparse_internal.upsert_plan, spool text, assignments text, condition text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    spool := csvparse_internal.spool_name(plan, spool);

    -- RETURNING can't see the old row. The lock makes sure that the one read is the one replaced.
    IF plan.output_table IS NOT NULL THEN
        spool := format($sql$
            (SELECT c.*, ROW(t.*)::%1$s AS old_row FROM %1$s AS t, %s AS c WHERE %s %s)
        $sql$, plan.target_name, spool, condition,
               CASE WHEN csvparse_internal.can_lock_rows(plan) THEN 'FOR NO KEY UPDATE OF t' END);
    END IF;

    RETURN format($sql$
        UPDATE %s AS t SET %s
        FROM %s AS c
        WHERE %s
        RETURNING c.is_missing, %s %s
    $sql$, plan.target_name, assignments, spool, condition,
           csvparse_internal.each_key(plan, 'c.%2$s'),
           csvparse_internal.output_rows(plan, 'c.old_row', 'ROW(t.*)'));
END
$$;

-- NULL if there is nothing that an upsert could change in a row.
CREATE FUNCTION csvparse_internal.upsert_assignments(plan csvparse_internal.upsert_plan)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT nullif(concat_ws(', ',
        string_agg(format(
            CASE WHEN plan.partial THEN $sql$
                %1$I = CASE WHEN c.null_means_unsent THEN coalesce(c.%2$s, %3$s) ELSE c.%2$s END
            $sql$ ELSE '%I = c.%s' END,
            c.name, c.slot, c.in_target), ', '),
        quote_ident((plan.soft_delete).name) || ' = ' || csvparse_internal.not_deleted_value(plan)
    ), '')
    FROM unnest(plan.columns) AS c
    WHERE c.updatable
$$;

-- A soft delete takes the change's version, so that no late batch undoes it.
CREATE FUNCTION csvparse_internal.soft_delete_assignments(plan csvparse_internal.upsert_plan)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat_ws(', ',
        format(CASE (plan.soft_delete).type WHEN 'boolean'::regtype THEN '%I = true'
                    ELSE '%1$I = least(t.%1$I, pg_catalog.now()::%s)' END,
               (plan.soft_delete).name, (plan.soft_delete).type),
        string_agg(format('%I = c.%s', name, slot), ', '))
    FROM unnest(plan.columns)
    WHERE role = 'version' AND updatable
$$;

CREATE FUNCTION csvparse_internal.delete_statement(
    plan csvparse_internal.upsert_plan, condition text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (plan.soft_delete).name IS NOT NULL THEN
        RETURN csvparse_internal.update_statement(
            plan, 'deletes', csvparse_internal.soft_delete_assignments(plan), condition);
    END IF;

    RETURN format($sql$
        DELETE FROM %s AS t
        USING %s AS c
        WHERE %s
        RETURNING c.is_missing, %s %s
    $sql$, plan.target_name, csvparse_internal.spool_name(plan, 'deletes'), condition,
           csvparse_internal.each_key(plan, 'c.%2$s'),
           csvparse_internal.output_rows(plan, 'ROW(t.*)', 'NULL'));
END
$$;

CREATE FUNCTION csvparse_internal.insert_statement(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($sql$
        INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE
        SELECT %s FROM %s AS c
        RETURNING false AS is_missing %s
    $sql$, plan.target_name,
           concat_ws(', ', string_agg(quote_ident(c.name), ', '),
                     quote_ident((plan.soft_delete).name)),
           concat_ws(', ', string_agg(c.slot, ', '), csvparse_internal.not_deleted_value(plan)),
           csvparse_internal.spool_name(plan, 'inserts'),
           csvparse_internal.output_rows(plan, 'NULL', 'ROW(t.*)'))
    FROM unnest(plan.columns) AS c
    WHERE c.name IS NOT NULL
$$;

-- The writes that the plan can come to, in an order that frees a unique value before it is taken.
CREATE FUNCTION csvparse_internal.write_steps(plan csvparse_internal.upsert_plan, bounding text)
RETURNS TABLE (step text, action text, statement text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    assignments text := csvparse_internal.upsert_assignments(plan);
    same_row text := csvparse_internal.row_match(plan,
        csvparse_internal.each_key(plan, '%3$s %4$s c.%2$s', ' AND ')
        || ' AND ' || csvparse_internal.key_bounds(plan, bounding));
BEGIN
    IF plan.key_count > 0 AND (plan.has_indicator OR plan.delete_missing) THEN
        RETURN QUERY SELECT 'deleted', 'DELETE', csvparse_internal.delete_statement(plan, same_row);
    END IF;

    -- A row with a NULL key is in no snapshot, and equality can't find it.
    IF plan.delete_missing
       AND EXISTS (SELECT FROM unnest(plan.columns) WHERE role = 'key' AND NOT not_null) THEN
        RETURN QUERY SELECT 'keyless', 'DELETE', csvparse_internal.delete_statement(
            plan, csvparse_internal.row_match(plan, format('(%s) AND (%s) AND NOT %s',
                csvparse_internal.each_key(plan, '%3$s IS NULL', ' OR '),
                csvparse_internal.each_key(plan, 'c.%2$s IS NULL', ' OR '),
                csvparse_internal.soft_deleted_test(plan))));
    END IF;

    IF plan.key_count > 0 AND assignments IS NOT NULL THEN
        RETURN QUERY SELECT 'updated', 'UPDATE',
            csvparse_internal.update_statement(plan, 'updates', assignments, same_row);
    END IF;
    IF NOT plan.inserts_apart THEN
        RETURN QUERY SELECT 'inserted', 'INSERT', csvparse_internal.insert_statement(plan);
    END IF;
END
$$;

-- Row security skips a row in silence, so the error has to find one.
CREATE FUNCTION csvparse_internal.unwritten_key_query(
    plan csvparse_internal.upsert_plan, written text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($sql$
        SELECT pg_catalog.format('(%%s)=(%%s)', %2$L, pg_catalog.concat_ws(', ', %1$s))
        FROM (SELECT %1$s FROM %4$s UNION ALL SELECT %1$s FROM %5$s EXCEPT %3$s) AS c
        ORDER BY %1$s LIMIT 1
    $sql$, plan.key_slots,
           csvparse_internal.each_key(plan, '%1$I'), written,
           csvparse_internal.spool_name(plan, 'updates'),
           csvparse_internal.spool_name(plan, 'deletes'))
    FROM pg_class
    WHERE oid = plan.target AND relrowsecurity AND written IS NOT NULL
$$;

-- All steps are one statement, so that foreign keys are checked against the finished result. They
-- run in the order in which their counts are read.
CREATE FUNCTION csvparse_internal.write_statement(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parts record;
BEGIN
    SELECT string_agg(format('%s AS (%s)', step, statement), ', ') AS steps,
           string_agg('SELECT is_missing FROM ' || step, ' UNION ALL ')
               FILTER (WHERE action = 'DELETE') AS deleted,
           max(counted) FILTER (WHERE action = 'UPDATE') AS updated,
           max(counted) FILTER (WHERE action = 'INSERT') AS inserted,
           string_agg(format('SELECT %L AS action, old_row, new_row FROM %s', action, step),
                      ' UNION ALL ') AS output,
           string_agg(format('SELECT %s FROM %s', plan.key_slots, step), ' EXCEPT ')
               FILTER (WHERE action <> 'INSERT') AS keys
    INTO parts
    FROM csvparse_internal.write_steps(plan, bounding),
         concat('SELECT pg_catalog.count(*) FROM ', step) AS counted;

    RETURN format($sql$
        WITH %1$s %2$s
        SELECT (SELECT pg_catalog.count(*) FROM (%3$s) AS d WHERE NOT is_missing),
               (SELECT pg_catalog.count(*) FROM (%3$s) AS d WHERE is_missing),
               (%4$s), (%5$s), (%6$s)
    $sql$, parts.steps,
           ', output AS (' || csvparse_internal.output_statement(plan, parts.output) || ')',
           coalesce(parts.deleted, 'SELECT NULL::pg_catalog.bool AS is_missing'),
           coalesce(parts.updated, '0::pg_catalog.int8'),
           coalesce(parts.inserted, '0::pg_catalog.int8'),
           coalesce(csvparse_internal.unwritten_key_query(plan, parts.keys),
                    'NULL::pg_catalog.text'));
END
$$;

-- The rows that a snapshot lacks may have no version, no key, or one key between them.
CREATE FUNCTION csvparse_internal.tombstone_write(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format($sql$
        INSERT INTO %1$s (%2$s)
        SELECT DISTINCT ON (%3$s) %4$s FROM tombstones WHERE ROW(%4$s) IS NOT NULL
        ON CONFLICT (%5$s) DO UPDATE SET %6$s
    $sql$, csvparse_internal.qualified_table(plan.tombstones),
           csvparse_internal.each_column(plan, '%1$I', '{key, version}'),
           plan.key_slots,
           csvparse_internal.each_column(plan, '%2$s', '{key, version}'),
           csvparse_internal.each_key(plan, '%1$I'),
           csvparse_internal.each_column(plan, '%1$I = excluded.%1$I', '{version}'))
    WHERE plan.tombstones IS NOT NULL
$$;
