-- Binding the entries of "parameters" to a routine's parameters.

-- Each entry, with the place of the parameter that it names, or NULL.
CREATE FUNCTION csvparse_internal.given_parameters(routine oid, parameters jsonb)
RETURNS TABLE (key text, value jsonb, place int)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT entry.key, parameters -> entry.key, declared.places[entry.claim]
    FROM (SELECT array_agg(coalesce(name, '$' || p.place)) AS names, array_agg(p.place) AS places
          FROM csvparse_internal.routine_parameters(routine) AS p WHERE mode <> 'o') AS declared,
         (SELECT ARRAY(SELECT jsonb_object_keys(parameters)) AS keys) AS given,
         unnest(given.keys, csvparse_internal.match_names(given.keys, declared.names))
             AS entry(key, claim);
END
$$;

-- Takes a value out of Data Factory's {"value": ..., "type": ...}; the declared type decides.
-- Where the parameter could take that very object, "type" must be one of Data Factory's.
CREATE FUNCTION csvparse_internal.unwrap_value(entry jsonb, takes_objects boolean) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    factory_types CONSTANT text[] := '{string, int, int16, int32, int64, decimal, double, single,
        guid, boolean, date, datetime, datetimeoffset, timespan}'::text[];
    wrapper jsonb;
BEGIN
    IF jsonb_typeof(entry) <> 'object' OR entry = '{}' THEN
        RETURN entry;
    END IF;

    wrapper := (SELECT jsonb_object_agg(lower(key), value) FROM jsonb_each(entry));
    IF wrapper - 'value' - 'type' <> '{}'
       OR (takes_objects AND lower(wrapper ->> 'type') <> ALL (factory_types))
    THEN
        RETURN entry;
    END IF;
    RETURN coalesce(wrapper -> 'value', 'null');
END
$$;

-- A JSON value as the text that the type's input function expects.
CREATE FUNCTION csvparse_internal.argument_text(entry jsonb, type regtype) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    category "char" := (SELECT typcategory FROM pg_type WHERE oid = type);
    -- This also holds for a domain over them.
    is_json boolean := (SELECT typoutput IN ('json_out'::regproc, 'jsonb_out'::regproc)
                        FROM pg_type WHERE oid = type);
    value jsonb := csvparse_internal.unwrap_value(entry, is_json OR category = 'C');
    all_keys CONSTANT jsonpath := 'strict $.** ? (@.type() == "object").keyvalue().key'::jsonpath;
    result text;
    parsed jsonb;
    lost jsonb;
BEGIN
    IF is_json THEN
        RETURN nullif(value, 'null')::text;
    ELSIF category NOT IN ('A', 'C') OR jsonb_typeof(value) NOT IN ('array', 'object') THEN
        RETURN value #>> '{}';
    END IF;

    EXECUTE format(
        'SELECT value::text, to_jsonb(value) FROM jsonb_to_record($1) AS r(value %s)', type)
    INTO result, parsed USING jsonb_build_object('value', value);

    -- jsonb_to_record passes over a key that names no attribute.
    SELECT jsonb_path_query(value, all_keys) INTO lost
    EXCEPT
    SELECT jsonb_path_query(parsed, all_keys);
    IF lost IS NOT NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('type %s has no attribute %s', type, lost),
            HINT = 'Spell the keys in "parameters" exactly as the attributes.';
    END IF;
    RETURN result;
END
$$;

-- The statement that calls a routine with the rows in $1, and the values for $2 and on.
CREATE FUNCTION csvparse_internal.routine_call(
    routine oid, rows_place int, parameters jsonb,
    OUT statement text, OUT arguments csvparse_internal.bulk_argument[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parameter record;
    placeholder text;
    argument_list text[];
    by_name boolean := false;
BEGIN
    FOR parameter IN
        SELECT * FROM csvparse_internal.routine_parameters(routine)
        LEFT JOIN csvparse_internal.given_parameters(routine, parameters) USING (place)
        ORDER BY place
    LOOP
        IF parameter.place = rows_place THEN
            placeholder := '$1';
        ELSIF parameter.mode = 'o' THEN
            placeholder := 'NULL';
        ELSIF parameter.key IS NOT NULL THEN
            arguments := arguments || ROW(
                parameter.key, parameter.type,
                csvparse_internal.argument_text(parameter.value, parameter.type)
            )::csvparse_internal.bulk_argument;
            placeholder := '$' || cardinality(arguments) + 1;
        ELSE
            -- Left to its default, after which arguments cannot go by position.
            by_name := true;
            CONTINUE;
        END IF;
        argument_list := argument_list || concat(
            CASE WHEN parameter.mode = 'v' THEN 'VARIADIC ' END,
            CASE WHEN by_name THEN format('%I => ', parameter.name) END,
            placeholder);
    END LOOP;

    statement := format(
        '%s %s(%s)',
        (SELECT CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END
         FROM pg_proc WHERE oid = routine),
        csvparse_internal.routine_name(routine), array_to_string(argument_list, ', '));
END
$$;
