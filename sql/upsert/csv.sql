-- Upserting from CSV. The file is the stage, read once, unless options ask for what only a load
-- into a table can do.

-- The columns that the file supplies: the target's, and those that only describe a change.
-- NULL if there is no file, or not even a header.
CREATE FUNCTION csvparse_internal.csv_stage_columns(
    request csvparse_internal.upsert_request, csv_data anyelement, options jsonb)
RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- With no header to go by, a reader supplies every name that it is offered.
    no_header CONSTANT text := 'csvparse: no header';
    names text[] := csvparse_internal.column_names(request.target);
    header text := coalesce(options ->> 'header', (NOT options @> '{"dialect": "bcp"}')::text);
    feed record := csvparse_internal.describe_feed(options);
    given text[] := csvparse_internal.split_names(
        concat_ws(',', request.stage_version, request.indicator));
    optional text[] := feed.indicators || feed.versions || no_header;
BEGIN
    -- Fields that go by position can't be optional.
    IF header <> 'true' AND NOT options ? 'columns' THEN
        optional := ARRAY[]::text[];
        given := array_remove(array_remove(given, 'X'), 'x');
        names := array_remove(names,
                              csvparse_internal.match_name(options ->> 'soft_delete', names));
    END IF;

    names := names || ARRAY(SELECT name FROM unnest(given) AS name
                            WHERE csvparse_internal.match_name(name, names) IS NULL);
    names := names || ARRAY(SELECT name FROM unnest(optional) AS name WHERE name <> ALL (names));
    names := csvparse_internal.csv_columns(
        csv_data, names, csvparse_internal.pick_options(options, 'read', 'typed'));
    RETURN CASE WHEN no_header <> ALL (names) THEN names END;
END
$$;

-- The reader has dealt with "columns", so here that only drops what "keep_identity" leaves out.
CREATE FUNCTION csvparse_internal.csv_upsert_options(
    request csvparse_internal.upsert_request, options jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped jsonb;
BEGIN
    IF options @> '{"keep_identity": false}' THEN
        SELECT jsonb_object_agg(name, NULL::text) INTO dropped
        FROM unnest(csvparse_internal.target_columns(request.target))
        WHERE has_sequence AND name = ANY (request.stage_columns);
    END IF;
    RETURN csvparse_internal.pick_options(options, 'upsert') - 'columns'
           || CASE WHEN dropped IS NULL THEN '{}' ELSE jsonb_build_object('columns', dropped) END;
END
$$;

-- How the file's columns are read. Keys and versions keep all their precision, so that any
-- rounding can be seen. A delete or a partial change leaves values out, which a domain may forbid.
CREATE FUNCTION csvparse_internal.csv_definitions(
    plan csvparse_internal.upsert_plan, supplied text[], options jsonb, with_defaults boolean)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT string_agg(concat_ws(' ',
        quote_ident(field),
        CASE WHEN c.type IS NULL THEN 'pg_catalog.text'
             WHEN c.role = 'value' AND (plan.has_indicator OR plan.partial)
             THEN csvparse_internal.qualified_type(c.type, c.typmod)
             WHEN c.role = 'value' THEN c.declared_type
             WHEN c.type = 'date'::regtype AND NOT options ? 'date_format' THEN 'timestamp'
             ELSE csvparse_internal.qualified_type(c.type) END,
        CASE WHEN with_defaults
             THEN 'DEFAULT (' || csvparse_internal.default_value(plan.target, c.attnum) || ')' END
    ), ', ' ORDER BY position)
    FROM unnest(supplied) WITH ORDINALITY AS f (field, position)
    LEFT JOIN (SELECT DISTINCT ON (stage_name) * FROM unnest(plan.columns)
               ORDER BY stage_name, role = 'value') AS c ON c.stage_name = field
$$;

-- bcp writes an empty string like a NULL where a column can't have one.
CREATE FUNCTION csvparse_internal.csv_value(
    plan csvparse_internal.upsert_plan, planned csvparse_internal.upsert_column, options jsonb)
RETURNS text
LANGUAGE sql STABLE
RETURN format(CASE WHEN options ->> 'dialect' = 'bcp' AND planned.not_null AND NOT plan.partial
                        AND (SELECT typcategory = 'S' FROM pg_type WHERE oid = planned.type)
                   THEN $sql$coalesce(%I, '')$sql$ ELSE '%I' END, planned.stage_name);

CREATE FUNCTION csvparse_internal.csv_query(
    plan csvparse_internal.upsert_plan, source text, options jsonb)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT format('SELECT %s%s FROM %s',
                          string_agg(csvparse_internal.csv_value(plan, c, options), ', '),
                          ', ' || quote_ident(plan.indicator) || '::pg_catalog.text', source)
            FROM unnest(plan.columns) AS c);
END
$$;

-- The target's constraints that a record can break by itself, so that it can be rejected for them.
CREATE FUNCTION csvparse_internal.csv_checks(plan csvparse_internal.upsert_plan, options jsonb)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH checks (name, test) AS (
        SELECT c.name || '_not_null',
               csvparse_internal.csv_value(plan, c, options) || ' IS NOT NULL'
        FROM unnest(plan.columns) AS c WHERE c.not_null
        UNION ALL
        SELECT name || '_domain', format('num_nulls(%I::%s) >= 0', stage_name, declared_type)
        FROM unnest(plan.columns)
        WHERE declared_type <> csvparse_internal.qualified_type(type, typmod)
        UNION ALL
        SELECT conname, pg_get_expr(conbin, conrelid) FROM pg_constraint
        WHERE conrelid = plan.target AND contype = 'c'
          AND conkey <@ ARRAY(SELECT attnum FROM unnest(plan.columns) WHERE stage_name = name)
    )
    SELECT string_agg(format(
        CASE WHEN plan.has_indicator THEN $sql$
            CONSTRAINT %1$I CHECK (
                CASE %3$L::jsonb ->> csvparse_internal.indicator_spelling(%4$I::text)
                WHEN 'upsert' THEN %2$s END)
        $sql$ ELSE 'CONSTRAINT %I CHECK (%s)' END,
        name::name, test, plan.operations, plan.indicator), ', ')
    FROM (SELECT DISTINCT ON (name::name) * FROM checks) AS named
    WHERE options ? 'reject_table' AND NOT plan.partial
$$;

-- Returns NULL if the file needs no staging table.
CREATE FUNCTION csvparse_internal.make_csv_stage(
    plan csvparse_internal.upsert_plan, supplied text[], options jsonb)
RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fills_nulls boolean := options @> '{"keep_nulls": false}';
    skips_records boolean := options ?| '{reject_table, reject_limit}'
                             OR options @> '{"on_error": "ignore"}';
    name text := 'pg_temp.csvparse_stage';
BEGIN
    IF NOT (fills_nulls OR skips_records OR plan.delete_missing AND options ? 'max_rows') THEN
        RETURN NULL;
    END IF;

    -- A trigger may have started this call from within another.
    WHILE to_regclass(name) IS NOT NULL LOOP
        name := name || '_';
    END LOOP;
    EXECUTE format('CREATE TABLE %s (%s)', name, concat_ws(', ',
        csvparse_internal.csv_definitions(plan, supplied, options, with_defaults => fills_nulls),
        csvparse_internal.csv_checks(plan, options)));
    RETURN name::regclass;
END
$$;

-- To tell whether "max_rows" cuts a snapshot short, one more record is read.
CREATE FUNCTION csvparse_internal.csv_load_options(
    plan csvparse_internal.upsert_plan, options jsonb)
RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT csvparse_internal.pick_options(options, 'read', 'typed', 'load') - 'keep_identity'
           || jsonb_build_object('max_rows',
                                 (options -> 'max_rows')::bigint + plan.delete_missing::int)
$$;

CREATE FUNCTION csvparse_internal.require_whole_snapshot(
    plan csvparse_internal.upsert_plan, options jsonb, loaded bigint, rejected bigint)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    danger CONSTANT text :=
        'With the option "delete_missing", rows that are in the file would be deleted.';
BEGIN
    IF plan.delete_missing AND rejected > 0 THEN
        RAISE data_exception USING
            MESSAGE = 'the snapshot had ' || csvparse_internal.counted(rejected, 'rejected record'),
            DETAIL = danger, HINT = 'Find the bad records with check_csv, and correct them.';
    ELSIF plan.delete_missing AND loaded > (options -> 'max_rows')::bigint THEN
        RAISE data_exception USING
            MESSAGE = 'the option "max_rows" cuts the snapshot short',
            DETAIL = danger, HINT = 'Leave one of the two options out.';
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.upsert_staged_csv(
    plan csvparse_internal.upsert_plan, stage regclass, csv_data anyelement, options jsonb)
RETURNS csvparse_internal.upsert_counts
LANGUAGE plpgsql AS $$
DECLARE
    load pg_catalog.record;
    counts csvparse_internal.upsert_counts;
BEGIN
    SELECT * INTO load FROM csvparse_internal.load_stage(
        stage, plan.target, csv_data, csvparse_internal.csv_load_options(plan, options));
    PERFORM csvparse_internal.require_whole_snapshot(plan, options, load.loaded, load.rejected);

    counts := csvparse_internal.run_upsert(
        plan, csvparse_internal.csv_query(plan, csvparse_internal.qualified_table(stage), options),
        NULL::pg_catalog.text, NULL);
    counts.rejected := load.rejected;
    EXECUTE pg_catalog.format('DROP TABLE %s', csvparse_internal.qualified_table(stage));
    RETURN counts;
END
$$;

CREATE FUNCTION csvparse_internal.upsert_csv(
    target regclass, csv_data anyelement, key text, version text, indicator text, options jsonb)
RETURNS csvparse_internal.upsert_counts
LANGUAGE plpgsql AS $$
DECLARE
    request csvparse_internal.upsert_request :=
        ROW(target, key, NULL, NULL, NULL, version, indicator, NULL, NULL);
    plan csvparse_internal.upsert_plan;
    stage pg_catalog.regclass;
    source pg_catalog.text;
BEGIN
    options := csvparse_internal.check_options(options, 'read', 'typed', 'load', 'upsert');
    PERFORM csvparse_internal.take_turn(target);

    request.stage_columns := csvparse_internal.csv_stage_columns(request, csv_data, options);
    IF request.stage_columns IS NULL THEN
        PERFORM csvparse_internal.refuse_empty_snapshot(
            options OPERATOR(pg_catalog.@>) '{"delete_missing": true}');
        RETURN '(0,0,0,0,0,0,0,0,0)'::csvparse_internal.upsert_counts;
    END IF;
    request.options := csvparse_internal.csv_upsert_options(request, options);
    plan := csvparse_internal.begin_upsert(request);

    stage := csvparse_internal.make_csv_stage(plan, request.stage_columns, options);
    IF stage IS NOT NULL THEN
        RETURN csvparse_internal.upsert_staged_csv(plan, stage, csv_data, options);
    END IF;

    source := pg_catalog.format(
        '%s.parse_csv_as(NULL::pg_catalog.record, $1, $2) AS s (%s)', '@extschema@',
        csvparse_internal.csv_definitions(plan, request.stage_columns, options,
                                          with_defaults => false));
    RETURN csvparse_internal.run_upsert(
        plan, csvparse_internal.csv_query(plan, source, options),
        csv_data, csvparse_internal.pick_options(options, 'read', 'typed'));
END
$$;
