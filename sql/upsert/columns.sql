-- Pairing the stage's columns with the target's.

-- Every pair, in the order of a change: keys, versions, values. The stage's names are the ones
-- after renaming.
CREATE FUNCTION csvparse_internal.pair_columns(
    request csvparse_internal.upsert_request, stage text[], key text[])
RETURNS TABLE (role text, in_stage text, in_target text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage_key text[] := csvparse_internal.required_names(
        coalesce(csvparse_internal.split_names(request.stage_key), key), stage, 'stage', 'the key');
    paired text[] := key;
    version record;
BEGIN
    PERFORM csvparse_internal.require_same_length('key', stage_key, key);
    RETURN QUERY SELECT 'key', * FROM unnest(stage_key, key);

    -- A key column orders nothing within its key, so a version equal to the key means none.
    IF key <> '{}' AND (request.stage_version = request.stage_key
                        OR request.target_version = request.target_key) IS NOT TRUE THEN
        SELECT * INTO version FROM csvparse_internal.version_names(request, stage);
        FOR in_stage, in_target IN SELECT * FROM unnest(version.in_stage, version.in_target) LOOP
            CONTINUE WHEN in_stage = ANY (stage_key) OR in_target = ANY (key);
            role := 'version';
            paired := paired || in_target;
            RETURN NEXT;
        END LOOP;
    END IF;

    RETURN QUERY
    SELECT 'value', pair.*
    FROM unnest(stage, csvparse_internal.matched_names(
                           stage, csvparse_internal.column_names(request.target))) AS pair (s, t)
    WHERE pair.t IS NOT NULL AND array_position(paired, pair.t) IS NULL;
END
$$;

CREATE FUNCTION csvparse_internal.require_orderable(
    candidate csvparse_internal.upsert_column, role text)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF candidate.is_generated OR candidate.equals IS NULL THEN
        RAISE feature_not_supported USING
            MESSAGE = format('column "%s" cannot be a %s', candidate.name, role),
            DETAIL = CASE WHEN candidate.is_generated THEN 'It is a generated column.'
                          ELSE format('Type %s has no ordering.', candidate.type) END,
            HINT = format('Choose another %s.', role);
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.soft_delete_column(
    request csvparse_internal.upsert_request, target csvparse_internal.upsert_column[])
RETURNS csvparse_internal.upsert_column
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[] := csvparse_internal.column_names(request.target);
    flagged text[];
    flag csvparse_internal.upsert_column;
BEGIN
    IF NOT request.options ? 'soft_delete' THEN
        RETURN NULL;
    END IF;

    flagged := csvparse_internal.required_names(
        ARRAY[request.options ->> 'soft_delete'], names, 'target', 'the option "soft_delete"');
    flag := target[array_position(names, flagged[1])];
    IF flag.type <> ALL ('{boolean, timestamp, timestamptz}'::regtype[]) THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column "%s" is of type %s and cannot mark a deleted row',
                             flag.name, flag.type),
            HINT = 'Give the option "soft_delete" a boolean or timestamp column.';
    END IF;
    RETURN flag;
END
$$;

-- Returns the names, unless one of them is probably meant for a column that nothing fills.
CREATE FUNCTION csvparse_internal.safely_ignored(names text[], unfilled text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    name text;
    meant text;
BEGIN
    FOREACH name IN ARRAY names LOOP
        meant := csvparse_internal.near_miss(name, unfilled);
        IF meant IS NOT NULL THEN
            RAISE undefined_column USING
                MESSAGE = format('stage column "%s" is close to the target''s "%s", '
                                 'but does not match it', name, meant),
                HINT = format('Rename it with the option "columns": %s, or drop it with %s.',
                              jsonb_build_object(name, meant), jsonb_build_object(name, NULL));
        END IF;
    END LOOP;
    RETURN names;
END
$$;

-- Fills in the plan's columns, its indicator and its soft-delete column.
CREATE FUNCTION csvparse_internal.plan_columns(
    INOUT plan csvparse_internal.upsert_plan, request csvparse_internal.upsert_request)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage text[] :=
        csvparse_internal.renamed_columns(request.stage_columns, request.options -> 'columns');
    key text[] := csvparse_internal.target_key(request.target, request.target_key);
    target csvparse_internal.upsert_column[] :=
        csvparse_internal.target_columns(request.target, key);
    names text[] := csvparse_internal.column_names(request.target);
    indicator text := csvparse_internal.stage_indicator(request, stage);
    unused text[] := array_remove(array_remove(stage, NULL), indicator);
    unfilled text[] := ARRAY(SELECT name FROM unnest(target) WHERE NOT is_generated);
    pair record;
    planned csvparse_internal.upsert_column;
BEGIN
    plan.columns := '{}';
    plan.soft_delete := csvparse_internal.soft_delete_column(request, target);
    IF indicator IS NOT NULL THEN
        plan.indicator := request.stage_columns[array_position(stage, indicator)];
    END IF;

    FOR pair IN SELECT * FROM csvparse_internal.pair_columns(request, stage, key) LOOP
        planned := target[array_position(names, pair.in_target)];
        unused := array_remove(unused, pair.in_stage);
        unfilled := array_remove(unfilled, pair.in_target);

        IF planned.name = (plan.soft_delete).name THEN
            CONTINUE WHEN pair.in_stage = indicator;
            RAISE invalid_parameter_value USING
                MESSAGE = format('column "%s" is both staged and named by the option "soft_delete"',
                                 planned.name),
                HINT = 'Make it the DML indicator, or drop it with the option "columns".';
        ELSIF pair.role <> 'value' AND pair.in_target IS NOT NULL THEN
            PERFORM csvparse_internal.require_orderable(planned, pair.role);
        END IF;
        CONTINUE WHEN planned.is_generated;

        planned.role := pair.role;
        planned.slot := 'c' || cardinality(plan.columns) + 1;
        planned.stage_name := request.stage_columns[array_position(stage, pair.in_stage)];
        plan.columns := plan.columns || planned;
    END LOOP;

    IF plan.columns = '{}' THEN
        RAISE undefined_column USING
            MESSAGE = 'no column of the stage matches one of the target',
            HINT = 'Rename them with the option "columns".';
    END IF;

    -- SQL Server gives the columns that describe a change names that start with __$.
    plan.ignored_columns := csvparse_internal.safely_ignored(
        ARRAY(SELECT name FROM unnest(unused) AS name WHERE NOT starts_with(name, '__$')),
        unfilled);
END
$$;

-- Writes a template once for each of the plan's columns in the given roles. %1$ stands for its
-- name in the target, %2$ for its slot in a change, %3$ for its value in t, and %4$ for equality.
CREATE FUNCTION csvparse_internal.each_column(
    plan csvparse_internal.upsert_plan, template text, roles text[], separator text = ', ')
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg(format(template, name, slot, in_target, equals), separator)
        FROM unnest(plan.columns)
        WHERE name IS NOT NULL AND role = ANY (roles));

CREATE FUNCTION csvparse_internal.each_key(
    plan csvparse_internal.upsert_plan, template text, separator text = ', ')
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN csvparse_internal.each_column(plan, template, '{key}', separator);
