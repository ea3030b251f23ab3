-- A copy activity's translator, which picks and renames columns.

-- The older "columnMappings", an object or a string like "a: b, c: d", in the form of "mappings".
CREATE FUNCTION csvparse_internal.modern_mappings(column_mappings jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF jsonb_typeof(column_mappings) = 'object' THEN
        RETURN (SELECT jsonb_agg(csvparse_internal.mapping(key, value))
                FROM jsonb_each_text(column_mappings));
    ELSIF column_mappings #>> '{}' !~ '^[^:,]+:[^:,]+(,[^:,]+:[^:,]+)*$'
          OR jsonb_typeof(column_mappings) <> 'string' THEN
        PERFORM csvparse_internal.reject_property(
            'columnMappings', 'an object, or a string such as "a: b, c: d"');
    END IF;
    RETURN (SELECT jsonb_agg(csvparse_internal.mapping(trim(split_part(pair, ':', 1)),
                                                       trim(split_part(pair, ':', 2))))
            FROM string_to_table(column_mappings #>> '{}', ',') AS pair);
END
$$;

CREATE FUNCTION csvparse_internal.mapping(source_name text, sink_name text) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_build_object('source', jsonb_build_object('name', source_name),
                              'sink', jsonb_build_object('name', sink_name))
$$;

-- Returns NULL if the translator leaves the columns to be matched by name.
CREATE FUNCTION csvparse_internal.translator_mappings(translator jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    conversion jsonb;
BEGIN
    PERFORM csvparse_internal.refuse_expressions(translator, 'the translator');
    translator := csvparse_internal.properties(
        translator, 'the translator', '{mappings, columnMappings, typeConversionSettings}',
        '{type, typeConversion, mapComplexValuesToString}');

    -- Nothing is cut to fit, whatever allowDataTruncation says; the loss becomes an error.
    conversion := csvparse_internal.properties(
        translator -> 'typeConversionSettings', 'typeConversionSettings', '{treatBooleanAsNumber}',
        '{allowDataTruncation}');
    IF lower(conversion ->> 'treatBooleanAsNumber') <> 'false' THEN
        PERFORM csvparse_internal.refuse_property(
            '"treatBooleanAsNumber"',
            'Remove it, and cast booleans to integer in the source query.');
    ELSIF jsonb_typeof(translator -> 'mappings') <> 'array' THEN
        PERFORM csvparse_internal.reject_property('mappings', 'an array');
    END IF;
    RETURN coalesce(nullif(translator -> 'mappings', '[]'),
                    csvparse_internal.modern_mappings(translator -> 'columnMappings'));
END
$$;

-- The source column and the sink's name of one mapping. The real types decide, not those it states.
CREATE FUNCTION csvparse_internal.mapped_column(
    mapping jsonb, columns text[], OUT source_column text, OUT sink_name text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    sides jsonb := csvparse_internal.properties(mapping, 'a mapping', '{source, sink}', '{}');
    type_keys text[] := '{type, physicalType, length, precision, scale}'::text[];
    source jsonb := csvparse_internal.properties(
        sides -> 'source', 'the source of a mapping', '{name, ordinal}', type_keys);
    sink jsonb := csvparse_internal.properties(
        sides -> 'sink', 'the sink of a mapping', '{name}', type_keys);
BEGIN
    sink_name := sink ->> 'name';
    IF source ? 'name' THEN
        source_column := (csvparse_internal.required_names(
            ARRAY[source ->> 'name'], columns, 'source', 'a mapping'))[1];
    ELSIF source ->> 'ordinal' ~ '^[0-9]{1,4}$' THEN
        source_column := columns[(source ->> 'ordinal')::int];
    END IF;

    IF source_column IS NULL OR sink_name IS NULL THEN
        PERFORM csvparse_internal.reject_property(
            format('the mapping %s', mapping),
            format('a sink with a name, and a source with a name or an ordinal from 1 to %s',
                   cardinality(columns)));
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.translate_source(source csvparse_internal.bulk_source, copy jsonb)
RETURNS csvparse_internal.bulk_source
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    mappings jsonb := csvparse_internal.translator_mappings(copy -> 'translator');
BEGIN
    IF mappings IS NOT NULL THEN
        SELECT array_agg(c.source_column), array_agg(c.sink_name), true
        INTO source.columns, source.names, source.is_mapped
        FROM jsonb_array_elements(mappings) AS m(mapping),
             csvparse_internal.mapped_column(m.mapping, source.columns) AS c;
    END IF;
    RETURN source;
END
$$;
