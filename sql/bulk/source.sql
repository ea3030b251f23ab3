-- Refuses all but one read-only query. Returns it without its semicolon, and its column names.
CREATE FUNCTION csvparse_internal.describe_query(query text, OUT statement text, OUT columns text[])
AS 'MODULE_PATHNAME', 'csvparse_describe_query' LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.column_names(relation regclass) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT attname::text FROM pg_attribute
                 WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum)
$$;

CREATE FUNCTION csvparse_internal.type_relation(row_type regtype) RETURNS regclass
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT typrelid::regclass FROM pg_type WHERE oid = row_type
$$;

CREATE FUNCTION csvparse_internal.table_source(relation regclass)
RETURNS csvparse_internal.bulk_source
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT csvparse_internal.full_name('pg_class', relation), relation, columns, columns, false
    FROM csvparse_internal.column_names(relation) AS columns
$$;

-- A query is the caller's SQL, so this runs under the caller's search_path.
CREATE FUNCTION csvparse_internal.find_source(source text) RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    query record;
BEGIN
    IF source IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'source is null', HINT = 'Give the name of a table or view, or a query.';
    ELSIF (csvparse_internal.split_name(source)).object_name IS NOT NULL THEN
        RETURN csvparse_internal.table_source(
            csvparse_internal.find_table(source, pg_catalog.current_schemas(true)));
    END IF;

    -- The line break ends a comment that the query may end with.
    query := csvparse_internal.describe_query(source);
    RETURN ROW(pg_catalog.format(E'(%s\n)', query.statement), NULL::pg_catalog.regclass,
               query.columns, query.columns, false);
END
$$;

-- The query for a source whose names are those of the sink's columns.
CREATE FUNCTION csvparse_internal.source_query(source csvparse_internal.bulk_source) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    select_list text;
    unreadable text;
BEGIN
    SELECT string_agg(format('source.%I AS %I', c.original, c.name), ', '),
           string_agg(quote_ident(c.original), ', ')
               FILTER (WHERE NOT has_column_privilege(source.relation, c.original, 'SELECT'))
    INTO select_list, unreadable
    FROM unnest(source.columns, source.names) AS c(original, name)
    WHERE c.name IS NOT NULL;

    IF unreadable IS NOT NULL THEN
        PERFORM csvparse_internal.deny(format('SELECT (%s)', unreadable), 'TABLE', source.from_item);
    END IF;
    RETURN format('SELECT %s FROM %s AS source', select_list, source.from_item);
END
$$;
