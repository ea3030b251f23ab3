-- Running a plan. What has no search_path of its own runs users' triggers, or looks up users'
-- names, so it qualifies everything that it uses itself.

-- One attempt. The stage's query may use csv_data as $1 and reading_options as $2.
CREATE FUNCTION csvparse_internal.apply_changes(
    plan csvparse_internal.upsert_plan, stage_query text, csv_data anyelement,
    reading_options jsonb, lock_rows boolean)
RETURNS csvparse_internal.upsert_tally
AS 'MODULE_PATHNAME', 'csvparse_apply_changes' LANGUAGE c;

-- Waits for other calls on the target to commit. Unlike a table lock, this holds up no other
-- writer and no vacuum.
CREATE FUNCTION csvparse_internal.take_turn(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lock_class CONSTANT integer := 1668511344; -- "csvp" in ASCII
BEGIN
    IF target IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'the target table is null', HINT = 'Name a table that exists.';
    END IF;
    PERFORM pg_advisory_xact_lock(lock_class,
                                  coalesce(pg_partition_root(target), target)::oid::integer);
END
$$;

CREATE FUNCTION csvparse_internal.output_table(name text) RETURNS regclass
LANGUAGE plpgsql STRICT AS $$
BEGIN
    IF pg_catalog.to_regclass(name) IS NULL THEN
        EXECUTE pg_catalog.format($sql$
            CREATE TABLE %s (action pg_catalog.text NOT NULL, key pg_catalog.jsonb NOT NULL,
                             old_row pg_catalog.jsonb, new_row pg_catalog.jsonb)
        $sql$, (SELECT pg_catalog.string_agg(pg_catalog.quote_ident(part), '.')
                FROM pg_catalog.unnest(pg_catalog.parse_ident(name)) AS part));
    END IF;
    RETURN pg_catalog.to_regclass(name);
END
$$;

-- Takes the target's turn and resolves the call, whose options have been checked.
CREATE FUNCTION csvparse_internal.begin_upsert(request csvparse_internal.upsert_request)
RETURNS csvparse_internal.upsert_plan
LANGUAGE plpgsql AS $$
DECLARE
    plan csvparse_internal.upsert_plan;
BEGIN
    PERFORM csvparse_internal.take_turn(request.target);
    request.output_table := csvparse_internal.output_table(
        request.options OPERATOR(pg_catalog.->>) 'output_table');
    plan := csvparse_internal.kept_upsert_plan(request);

    IF plan.ignored_columns OPERATOR(pg_catalog.<>) '{}' THEN
        RAISE NOTICE 'ignoring %, which no column of the target takes',
            csvparse_internal.quoted_list(plan.ignored_columns);
    END IF;
    RETURN plan;
END
$$;

-- A failed export must not empty the target.
CREATE FUNCTION csvparse_internal.refuse_empty_snapshot(delete_missing boolean) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF delete_missing THEN
        RAISE data_exception USING
            MESSAGE = 'the snapshot is empty',
            DETAIL = 'With the option "delete_missing", it would delete every row.',
            HINT = 'If that is meant, use DELETE or TRUNCATE.';
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.finish_upsert(
    plan csvparse_internal.upsert_plan, tally csvparse_internal.upsert_tally)
RETURNS csvparse_internal.upsert_counts
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF tally.inserted + tally.updated + tally.deleted + tally.unchanged + tally.stale = 0 THEN
        PERFORM csvparse_internal.refuse_empty_snapshot(plan.delete_missing);
    END IF;

    IF tally.unwritten > 0 AND row_security_active(plan.target) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('row-level security keeps key %s of %s from being changed',
                             tally.unwritten_key, plan.target),
            HINT = 'Leave the key out of the stage, or allow the row in the policies '
                   'for UPDATE and DELETE.';
    END IF;

    IF tally.stale > 0 AND tally.inserted > 0 AND plan.tombstones IS NULL THEN
        RAISE WARNING USING
            MESSAGE = format('a late batch may have brought deleted rows back into %s',
                             plan.target),
            DETAIL = format('It had %s stale and %s inserted.', tally.stale, tally.inserted),
            HINT = 'Call create_tombstones on the target, so that it remembers deletes.';
    END IF;

    RETURN ROW(tally.inserted, tally.updated, tally.deleted, tally.unchanged, tally.stale,
               tally.superseded, tally.ignored, tally.missing, 0::bigint);
END
$$;

-- The first attempt locks no row before it writes it. If another writer gets in between, it is
-- undone, and the next one locks first. A failure that repeats exactly was no race: the unique
-- violation is real, or a trigger or policy skips the rows.
CREATE FUNCTION csvparse_internal.run_upsert(
    plan csvparse_internal.upsert_plan, stage_query text, csv_data anyelement,
    reading_options jsonb)
RETURNS csvparse_internal.upsert_counts
LANGUAGE plpgsql AS $$
DECLARE
    tally csvparse_internal.upsert_tally;
    failure pg_catalog.text;
    last_failure pg_catalog.text;
BEGIN
    FOR attempt IN 1 .. 10 LOOP
        BEGIN
            tally := csvparse_internal.apply_changes(
                plan, stage_query, csv_data, reading_options,
                lock_rows => last_failure IS NOT NULL);

            IF tally.unwritten OPERATOR(pg_catalog.>) 0
               AND (last_failure OPERATOR(pg_catalog.=) tally::pg_catalog.text) IS NOT TRUE THEN
                RAISE SQLSTATE 'CSV01' USING DETAIL = tally::pg_catalog.text;
            END IF;
            RETURN csvparse_internal.finish_upsert(plan, tally);
        EXCEPTION WHEN SQLSTATE 'CSV01' OR unique_violation THEN
            GET STACKED DIAGNOSTICS failure = PG_EXCEPTION_DETAIL;
            IF failure OPERATOR(pg_catalog.=) last_failure THEN
                RAISE;
            END IF;
            last_failure := failure;
        END;
    END LOOP;

    RAISE serialization_failure USING
        MESSAGE = pg_catalog.format('other writers kept changing the same keys of %s', plan.target),
        DETAIL = last_failure, HINT = 'Retry the call, or lock the table first.';
END
$$;

CREATE FUNCTION csvparse_internal.report_upsert(
    target regclass, counts csvparse_internal.upsert_counts)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE NOTICE '%: %', (SELECT relname FROM pg_class WHERE oid = target), concat_ws(', ',
        counts.inserted || ' inserted', counts.updated || ' updated', counts.deleted || ' deleted',
        nullif(counts.unchanged, 0) || ' unchanged', nullif(counts.stale, 0) || ' stale',
        nullif(counts.superseded, 0) || ' superseded', nullif(counts.ignored, 0) || ' ignored',
        nullif(counts.missing, 0) || ' missing', nullif(counts.rejected, 0) || ' rejected');
END
$$;
