-- The statements that read the target and its tombstones.

-- Limits t to the stage's keys, by 'range', by 'list' or, with 'none', not at all.
-- Key column n has its lowest value in $(3n-2), its highest in $(3n-1) and its list in $(3n).
CREATE FUNCTION csvparse_internal.key_bounds(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(
        CASE WHEN bounding = 'none' THEN 'true'
             -- On several columns, lists would make an index try every combination.
             WHEN bounding = 'list' AND (plan.key_count = 1 OR plan.is_remote)
             THEN format('%s %s ANY ($%s)', in_target, equals, 3 * ordinality)
             ELSE format('%1$s %2$s $%3$s AND %1$s %4$s $%5$s',
                         in_target, at_least, 3 * ordinality - 2, at_most, 3 * ordinality - 1) END,
        ' AND ')
    FROM unnest(plan.columns) WITH ORDINALITY
    WHERE role = 'key'
$$;

-- The same for a statement that does not join the changes, and so must list composite keys too.
CREATE FUNCTION csvparse_internal.key_filter(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT csvparse_internal.key_bounds(plan, bounding) || CASE
        WHEN bounding = 'list' AND plan.key_count > 1 AND NOT plan.is_remote THEN format(
            ' AND EXISTS (SELECT FROM ROWS FROM (%s) AS c (%s) WHERE %s)',
            (SELECT string_agg(format('pg_catalog.unnest($%s)', 3 * n), ', ')
             FROM generate_series(1, plan.key_count) AS n),
            plan.key_slots,
            csvparse_internal.each_key(plan, '%3$s %4$s c.%2$s', ' AND '))
        ELSE '' END
$$;

-- An array or a row can't go into a list and come out the same.
CREATE FUNCTION csvparse_internal.can_list_keys(plan csvparse_internal.upsert_plan) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT bool_and(t.typarray <> 0 AND t.typtype <> 'c')
    FROM unnest(plan.columns) AS c JOIN pg_type AS t ON t.oid = c.type
    WHERE c.role = 'key'
$$;

CREATE FUNCTION csvparse_internal.soft_deleted_test(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce((plan.soft_delete).in_target || CASE (plan.soft_delete).type
                    WHEN 'boolean'::regtype THEN ' IS TRUE' ELSE ' IS NOT NULL' END,
                'false');

-- Only rows of local tables can be locked in bulk.
CREATE FUNCTION csvparse_internal.can_lock_rows(plan csvparse_internal.upsert_plan) RETURNS boolean
LANGUAGE sql STABLE
RETURN NOT plan.is_remote
       AND (SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = plan.target)
       AND has_any_column_privilege(plan.target, 'UPDATE');

-- With its rows' addresses, the row writer may be able to stand in for the write statement.
CREATE FUNCTION csvparse_internal.row_address(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN plan.inserts_apart AND csvparse_internal.can_lock_rows(plan)
                 AND has_table_privilege(plan.target, 'SELECT')
            THEN 't.tableoid, t.ctid' ELSE 'NULL::pg_catalog.oid, NULL::pg_catalog.tid' END;

CREATE FUNCTION csvparse_internal.unordered_scan(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s, %s, %s FROM %s AS t WHERE %s',
                  string_agg(format('%s AS %s', coalesce(in_target, 'NULL'), slot), ', '),
                  csvparse_internal.soft_deleted_test(plan),
                  csvparse_internal.row_address(plan),
                  plan.target_name,
                  csvparse_internal.key_filter(plan, bounding))
    FROM unnest(plan.columns)
$$;

CREATE FUNCTION csvparse_internal.target_scan(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format(
        -- Another server may sort text differently, so OFFSET keeps the sort on this one.
        CASE WHEN plan.is_foreign THEN 'SELECT * FROM (%s OFFSET 0) AS t ORDER BY %s'
             ELSE '%s ORDER BY %s' END,
        csvparse_internal.unordered_scan(plan, bounding),
        plan.key_slots)
    WHERE plan.key_count > 0
$$;

-- A stage row that is dropped early is not checked for matching several rows, so there must be a
-- constraint that rules that out.
CREATE FUNCTION csvparse_internal.known_rows_scan(plan csvparse_internal.upsert_plan) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT csvparse_internal.unordered_scan(plan, 'none')
    FROM pg_class AS c
    WHERE c.oid = plan.target AND (c.relkind = 'p' OR NOT c.relhassubclass) AND NOT plan.is_remote
      AND EXISTS (SELECT FROM pg_constraint
                  WHERE conrelid = c.oid AND contype IN ('p', 'u') AND NOT condeferrable
                    AND conkey <@ plan.attnums[:plan.key_count])
$$;

CREATE FUNCTION csvparse_internal.tombstone_scan(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT %s FROM %s AS t WHERE %s ORDER BY %s',
                  csvparse_internal.each_column(plan, '%3$s AS %2$s', '{key, version}'),
                  csvparse_internal.qualified_table(plan.tombstones),
                  csvparse_internal.key_filter(plan, bounding),
                  plan.key_slots)
    WHERE plan.tombstones IS NOT NULL
$$;

-- Locking is kept apart from the scan, in which row security would then hide rows that the caller
-- may read but not update.
CREATE FUNCTION csvparse_internal.row_lock(plan csvparse_internal.upsert_plan, bounding text)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('SELECT FROM %s AS t WHERE %s ORDER BY %s FOR NO KEY UPDATE OF t',
                  plan.target_name,
                  csvparse_internal.key_filter(plan, bounding),
                  csvparse_internal.each_key(plan, '%3$s'))
    WHERE plan.key_count > 0 AND csvparse_internal.can_lock_rows(plan)
$$;
