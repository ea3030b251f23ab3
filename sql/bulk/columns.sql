-- Matching the source's columns to those of the table type, by the rules of a CSV header.

-- Applies the option "columns".
CREATE FUNCTION csvparse_internal.rename_source(source csvparse_internal.bulk_source, options jsonb)
RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    source.names := csvparse_internal.renamed_columns(source.names, options -> 'columns', 'source');
    RETURN source;
END
$$;

CREATE FUNCTION csvparse_internal.type_columns(row_type regtype)
RETURNS TABLE (name text, has_default boolean, is_generated boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT a.attname::text,
           a.atthasdef OR a.attidentity <> ''
               OR (SELECT typdefault IS NOT NULL FROM pg_type WHERE oid = a.atttypid),
           a.attgenerated <> ''
    FROM pg_attribute AS a
    WHERE a.attrelid = csvparse_internal.type_relation(row_type) AND a.attnum > 0
      AND NOT a.attisdropped
    ORDER BY a.attnum;
END
$$;

-- Complains of what is left over on either side, once the names are matched.
CREATE FUNCTION csvparse_internal.check_unmatched(
    source csvparse_internal.bulk_source, row_type regtype, matches text[], pad boolean)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ignored text[] := ARRAY(SELECT c.name FROM unnest(source.names, matches) AS c(name, match)
                            WHERE c.name IS NOT NULL AND c.match IS NULL);
    wanted text[];
    lacking text[];
    required text[];
    misspelled text;
    comparison text;
BEGIN
    SELECT array_agg(c.name),
           array_agg(c.name) FILTER (WHERE array_position(matches, c.name) IS NULL),
           array_agg(c.name) FILTER (WHERE array_position(matches, c.name) IS NULL
                                       AND NOT c.has_default)
    INTO wanted, lacking, required
    FROM csvparse_internal.type_columns(row_type) AS c;
    comparison := format('The source has %s; %s has %s.',
                         csvparse_internal.quoted_list(source.names),
                         row_type, csvparse_internal.quoted_list(wanted));
    misspelled := (SELECT name FROM unnest(ignored) AS name
                   WHERE source.is_mapped OR csvparse_internal.near_miss(name, lacking) IS NOT NULL
                   LIMIT 1);

    IF misspelled IS NOT NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('type %s has no column "%s"', row_type, misspelled),
            DETAIL = comparison,
            HINT = concat(csvparse_internal.suggestion(misspelled, lacking) || ' ',
                          CASE WHEN source.is_mapped THEN 'Correct the name in the mapping.'
                               ELSE 'The option "columns" renames or drops a column.' END);
    ELSIF lacking = wanted AND NOT source.is_mapped THEN
        RAISE undefined_column USING
            MESSAGE = format('no column of the source matches type %s', row_type),
            DETAIL = comparison,
            HINT = 'Name the columns in a source query, or with the option "columns".';
    ELSIF required IS NOT NULL AND NOT pad THEN
        RAISE undefined_column USING
            MESSAGE = format('the source lacks column "%s" of type %s', required[1], row_type),
            DETAIL = comparison,
            HINT = 'Add it to the source, or set the option "missing_columns" to "pad".';
    ELSIF ignored <> '{}' THEN
        RAISE NOTICE 'ignoring source columns that % lacks: %',
            row_type, csvparse_internal.quoted_list(ignored);
    END IF;
END
$$;

-- Returns the source with each name replaced by that of the column it fills, or by NULL.
CREATE FUNCTION csvparse_internal.match_source(
    source csvparse_internal.bulk_source, row_type regtype, options jsonb)
RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    matches text[] := csvparse_internal.matched_names(
        source.names, csvparse_internal.column_names(csvparse_internal.type_relation(row_type)));
    generated text;
BEGIN
    PERFORM csvparse_internal.check_unmatched(source, row_type, matches,
                                              options @> '{"missing_columns": "pad"}');

    FOR generated IN
        SELECT c.name FROM csvparse_internal.type_columns(row_type) AS c WHERE c.is_generated
    LOOP
        matches := array_replace(matches, generated, NULL);
    END LOOP;
    source.names := matches;
    RETURN source;
END
$$;
