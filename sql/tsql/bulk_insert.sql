-- FIRSTROW counts rows, but is carried out by skipping lines, so that title lines cost no data.
-- Where skipped rows span lines, the two differ, and rows would be loaded that were not asked for.
CREATE FUNCTION csvparse_internal.check_first_row(
    target regclass, csv_data anyelement, options jsonb)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    skipped bigint := (options -> 'skip_rows')::bigint;
    width int := cardinality(
        csvparse_internal.csv_columns(csv_data, csvparse_internal.column_names(target), options));
    reading jsonb :=
        (csvparse_internal.pick_options(options, 'read') - 'skip_rows' - 'reject_limit')
        || jsonb_build_object('max_rows', skipped, 'stray_quotes', 'keep');
    spanning bigint;
BEGIN
    BEGIN
        SELECT min(line) INTO spanning
        FROM (SELECT line, fields, bool_or(cardinality(fields) > 1) OVER earlier AS is_past_titles
              FROM @extschema@.parse_csv_fields(csv_data, NULL, options => reading)
              WINDOW earlier AS (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS records
        WHERE line <= skipped
          AND CASE WHEN options ->> 'dialect' = 'bcp'
                   THEN is_past_titles AND cardinality(fields) < width
                   ELSE strpos(array_to_string(fields, ''), E'\n') > 0 END;
    EXCEPTION WHEN data_exception THEN
        -- What cannot even be read as rows is a title.
        RETURN;
    END;

    IF spanning IS NOT NULL THEN
        RAISE bad_copy_file_format USING
            MESSAGE = format(
                'FIRSTROW is ambiguous, because line %s is not one whole row', spanning),
            HINT = 'Give the number of lines to pass over as SKIP_ROWS instead.';
    END IF;
END
$$;

-- Triggers and defaults run under the caller's search_path.
CREATE PROCEDURE csvparse_internal.insert_with_list(
    target_table text, csv_data anyelement, with_list text)
LANGUAGE plpgsql
AS $$
DECLARE
    target pg_catalog.regclass := csvparse_internal.find_table(
        target_table, pg_catalog.current_schemas(true));
    items pg_catalog.jsonb := csvparse_internal.parse_with_list(with_list);
    options pg_catalog.jsonb := csvparse_internal.translate_with_list(items);
    counts record;
BEGIN
    IF pg_catalog.jsonb_extract_path_text(items, 'FIRSTROW')::bigint OPERATOR(pg_catalog.>) 2 THEN
        PERFORM csvparse_internal.check_first_row(target, csv_data, options);
    END IF;
    SELECT * INTO counts FROM @extschema@.load_csv(target, csv_data, options);
    RAISE NOTICE 'loaded % into %', csvparse_internal.counted(counts.loaded, 'row'), target;
END
$$;

CREATE PROCEDURE @extschema@.bulk_insert(target_table text, path text, with_options text = '')
LANGUAGE plpgsql
AS $$
BEGIN
    CALL csvparse_internal.insert_with_list(target_table, @extschema@.csv_file(path), with_options);
END
$$;

CREATE PROCEDURE @extschema@.bulk_insert(target_table text, csv_data bytea, with_options text = '')
LANGUAGE plpgsql
AS $$ BEGIN CALL csvparse_internal.insert_with_list(target_table, csv_data, with_options); END $$;

COMMENT ON PROCEDURE @extschema@.bulk_insert(text, text, text)
IS 'loads a file on the server as T-SQL''s BULK INSERT does, given its WITH list';
COMMENT ON PROCEDURE @extschema@.bulk_insert(text, bytea, text)
IS 'loads the bytes of a file as T-SQL''s BULK INSERT does, given its WITH list';
