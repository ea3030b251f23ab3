-- Refuses all but one read-only query. Returns it without its semicolon, and its column names.
CREATE FUNCTION csvparse_internal.describe_query(query text, OUT statement text, OUT columns text[])
AS 'MODULE_PATHNAME', 'csvparse_describe_query' LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.type_relation(row_type regtype) RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT typrelid::regclass FROM pg_type WHERE oid = row_type);
END
$$;

CREATE FUNCTION csvparse_internal.table_source(relation regclass)
RETURNS csvparse_internal.bulk_source
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT csvparse_internal.qualified_table(relation), relation, columns, columns, false
    FROM csvparse_internal.column_names(relation) AS columns
$$;

CREATE FUNCTION csvparse_internal.query_source(query text, names text[])
RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- The line break ends a comment that the query may end with.
    from_item text := format(E'(%s\n)', query);
    -- Columns of one name, such as "?column?", could not be selected.
    columns text[] := ARRAY(SELECT concat(CASE WHEN cardinality(array_positions(names, name)) > 1
                                               THEN place || ':' END, name)::name
                            FROM unnest(names) WITH ORDINALITY AS c(name, place));
BEGIN
    IF columns <> names THEN
        from_item := format(
            '(SELECT * FROM %s AS q(%s))', from_item, csvparse_internal.identifier_list(columns));
    END IF;
    RETURN ROW(from_item, NULL::regclass, columns, names, false);
END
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

    query := csvparse_internal.describe_query(source);
    RETURN csvparse_internal.query_source(query.statement, query.columns);
END
$$;

-- A FROM item that reads the CSV in $1. The reader puts NULL into a column that the file lacks,
-- which a domain may refuse before its default is filled in; then it gets only the others.
CREATE FUNCTION csvparse_internal.reader_call(row_type regtype, supplied text[], options jsonb)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN supplied <> '{}' AND bool_or(t.typtype = 'd' AND a.attname <> ALL (supplied))
        THEN format('(SELECT * FROM %s.parse_csv_as(NULL::record, $1, %L) AS t(%s))',
                    '@extschema@', options,
                    string_agg(format('%I %s', a.attname, format_type(a.atttypid, a.atttypmod)),
                               ', ' ORDER BY a.attnum)
                        FILTER (WHERE a.attname = ANY (supplied)))
        ELSE format('%s.parse_csv_as(NULL::%s, $1, %L)', '@extschema@',
                    csvparse_internal.full_name('pg_type', row_type), options) END
    FROM pg_attribute AS a
    JOIN pg_type AS t ON t.oid = a.atttypid
    WHERE a.attrelid = csvparse_internal.type_relation(row_type) AND a.attnum > 0
$$;

-- The reader matches the header and converts the values.
CREATE FUNCTION csvparse_internal.csv_source(csv_data anyelement, row_type regtype, options jsonb)
RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    reading jsonb := csvparse_internal.pick_options(options, 'read', 'typed');
    columns text[] := csvparse_internal.column_names(csvparse_internal.type_relation(row_type));
    supplied text[];
BEGIN
    -- To a procedure that replaces what it holds, a NULL would look like a file with no rows.
    IF csv_data IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = 'csv_data is null',
            HINT = 'To call the procedure with no rows, pass an empty string.';
    END IF;

    supplied := csvparse_internal.csv_columns(csv_data, columns, reading);
    RETURN ROW(csvparse_internal.reader_call(row_type, supplied, reading), NULL::regclass,
               supplied, supplied, true);
END
$$;

-- The query for a source whose names are those of the sink's columns.
CREATE FUNCTION csvparse_internal.source_query(source csvparse_internal.bulk_source) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    select_list text;
    used text[];
BEGIN
    SELECT string_agg(format('source.%I AS %I', c.original, c.name), ', '), array_agg(c.original)
    INTO select_list, used
    FROM unnest(source.columns, source.names) AS c(original, name)
    WHERE c.name IS NOT NULL;

    IF source.relation IS NOT NULL THEN
        PERFORM csvparse_internal.require_right(source.relation, 'SELECT', used);
    END IF;
    RETURN format('SELECT %s FROM %s AS source', select_list, source.from_item);
END
$$;
