-- Choosing the procedure or function that a bulk write calls.

-- row_type is set where the parameter can take the rows.
CREATE FUNCTION csvparse_internal.routine_parameters(routine oid)
RETURNS TABLE (place int, name text, type regtype, mode "char",
               is_required boolean, row_type regtype)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT a.place::int, nullif(a.name, ''), a.type::regtype, coalesce(a.mode, 'i'),
           a.mode IS DISTINCT FROM 'o' AND pg_get_function_arg_default(p.oid, a.place::int) IS NULL,
           (SELECT oid::regtype FROM pg_type
            WHERE oid = (SELECT typelem FROM pg_type WHERE oid = a.type) AND typarray = a.type
              AND typtype = 'c' AND a.mode IS DISTINCT FROM 'o')
    FROM pg_proc AS p
    CROSS JOIN unnest(
        coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes)
        WITH ORDINALITY AS a(type, name, mode, place)
    -- A procedure is called with its output parameters too; a function is not.
    WHERE p.oid = routine AND (p.prokind = 'p' OR coalesce(a.mode, 'i') NOT IN ('o', 't'))
    ORDER BY a.place;
END
$$;

CREATE FUNCTION csvparse_internal.routine_name(routine oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT format('%s.%I', csvparse_internal.full_name('pg_namespace', pronamespace), proname)
        FROM pg_proc WHERE oid = routine);
END
$$;

CREATE FUNCTION csvparse_internal.routine_heading(routine oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s(%s)', csvparse_internal.routine_name(routine),
                  regexp_replace(
                      pg_get_function_identity_arguments(routine), '(^|, )IN ', $re$\1$re$, 'g'))
$$;

CREATE FUNCTION csvparse_internal.routine_by_signature(signature text, caller_path name[])
RETURNS oid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- The SET clause takes this back on return.
    PERFORM set_config('search_path', coalesce(string_agg(quote_ident(s), ', '), ''), true)
    FROM unnest(caller_path) AS s;
    RETURN pg_catalog.to_regprocedure(signature);
END
$$;

-- The overloads of a name, without those that an earlier schema hides.
CREATE FUNCTION csvparse_internal.routines_named(name text, schemas oid[]) RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        WITH searched AS NOT MATERIALIZED (
            SELECT oid, proname, proargtypes, array_position(schemas, pronamespace) AS precedence
            FROM pg_proc
            WHERE pronamespace = ANY (schemas) AND prokind IN ('p', 'f')
        )
        SELECT ARRAY(SELECT DISTINCT ON (proargtypes) oid
                     FROM searched
                     WHERE proname = coalesce(
                         (SELECT proname FROM searched WHERE proname = name::name LIMIT 1),
                         (SELECT csvparse_internal.match_name(name, array_agg(DISTINCT proname))
                          FROM searched)::name)
                     ORDER BY proargtypes, precedence));
END
$$;

CREATE FUNCTION csvparse_internal.find_routines(procedure_name text, caller_path name[])
RETURNS oid[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts text[] := regexp_match(procedure_name, $re$^([^(]+)(\(.*\))\s*\Z$re$);
    name text := coalesce(parts[1], procedure_name);
    object_name text := (csvparse_internal.split_name(name)).object_name;
    -- As in PostgreSQL, a temporary routine is found only by its qualified name.
    schemas oid[] := csvparse_internal.schemas_for(
        name, csvparse_internal.user_schemas(caller_path));
    routines oid[] := csvparse_internal.routines_named(object_name, schemas);
    others oid[] := routines;
    headings text;
BEGIN
    IF parts IS NOT NULL THEN
        routines := ARRAY(SELECT r FROM unnest(routines) AS r
                          WHERE r = csvparse_internal.routine_by_signature(
                              csvparse_internal.routine_name(r) || parts[2], caller_path));
    END IF;
    IF routines <> '{}' THEN
        RETURN routines;
    END IF;

    IF others = '{}' THEN
        others := ARRAY(SELECT p.oid FROM pg_proc AS p
                        WHERE p.pronamespace = ANY (schemas)
                          AND EXISTS (SELECT FROM pg_type AS t
                                      WHERE t.typtype = 'c' AND t.typarray = ANY (p.proargtypes))
                        ORDER BY csvparse_internal.near_miss(object_name, ARRAY[p.proname]),
                                 p.proname, p.oid
                        LIMIT 10);
    END IF;
    headings := (SELECT string_agg(csvparse_internal.routine_heading(other), '; ')
                 FROM unnest(others) AS other);
    RAISE undefined_function USING
        MESSAGE = format('procedure "%s" does not exist', procedure_name),
        DETAIL = coalesce('Found instead: ' || headings || '.',
                          'No routine in the schemas searched takes an array of a composite type.'),
        HINT = csvparse_internal.spelling_hint(
            object_name,
            ARRAY(SELECT proname FROM pg_proc WHERE oid = ANY (others) AND proname <> object_name));
END
$$;

CREATE FUNCTION csvparse_internal.names_type(name text, row_type regtype) RETURNS boolean
LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT csvparse_internal.match_name(parts.object_name, ARRAY[t.typname]) IS NOT NULL
           AND (parts.schema_name IS NULL OR lower(parts.schema_name) = 'dbo'
                OR t.typnamespace = ANY (csvparse_internal.schemas_for(name, '{}')))
    FROM pg_type AS t, csvparse_internal.split_name(name) AS parts
    WHERE t.oid = row_type
$$;

-- Why a routine cannot be called with the rows at that place, or NULL if it can.
CREATE FUNCTION csvparse_internal.misfit(
    routine oid, rows_place int, parameters jsonb, table_type text, rows_parameter text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        WITH declared AS (
            SELECT * FROM csvparse_internal.routine_parameters(routine)
        ), given AS (
            SELECT * FROM csvparse_internal.given_parameters(routine, parameters)
        ), taker AS (
            SELECT * FROM declared WHERE place = rows_place
        )
        SELECT coalesce(
            (SELECT 'has no parameter that is an array of a composite type' WHERE rows_place IS NULL),
            (SELECT format('takes rows of type %s, not "%s"', row_type, table_type)
             FROM taker WHERE NOT csvparse_internal.names_type(table_type, row_type)),
            (SELECT format('takes the rows in parameter "%s", not "%s"', coalesce(name, '$' || place),
                           rows_parameter)
             FROM taker
             WHERE rows_parameter IS NOT NULL
               AND csvparse_internal.match_name(rows_parameter, ARRAY[name]) IS NULL),
            (SELECT format('has no input parameter "%s"', min(key))
             FROM given WHERE place IS NULL HAVING count(*) > 0),
            (SELECT format('takes the rows in parameter "%s", which cannot have a value too', key)
             FROM given WHERE place = rows_place),
            (SELECT format('needs a value for parameter "%s"', coalesce(name, '$' || place))
             FROM declared
             WHERE is_required AND place <> rows_place AND place NOT IN (SELECT place FROM given)
             ORDER BY place LIMIT 1)));
END
$$;

-- The one overload that fits the call, and the place of its parameter that takes the rows.
CREATE FUNCTION csvparse_internal.choose_routine(
    routines oid[], parameters jsonb, table_type text, rows_parameter text,
    OUT routine oid, OUT rows_place int)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    fitting text[];
    misfits text[];
BEGIN
    SELECT min(r) FILTER (WHERE misfit IS NULL),
           min(p.place) FILTER (WHERE misfit IS NULL),
           array_agg(r::regprocedure::text ORDER BY r, p.place) FILTER (WHERE misfit IS NULL),
           array_agg(DISTINCT csvparse_internal.routine_heading(r) || ' ' || misfit)
               FILTER (WHERE misfit IS NOT NULL)
    INTO routine, rows_place, fitting, misfits
    FROM unnest(routines) AS r
    LEFT JOIN csvparse_internal.routine_parameters(r) AS p ON p.row_type IS NOT NULL
    CROSS JOIN csvparse_internal.misfit(r, p.place, parameters, table_type, rows_parameter)
        AS misfit;

    IF fitting IS NULL AND cardinality(misfits) = 1 THEN
        RAISE undefined_function USING
            MESSAGE = misfits[1],
            HINT = 'The rows go to a parameter that is an array of a composite type; '
                   '"parameters" gives the others by name.';
    ELSIF fitting IS NULL THEN
        RAISE undefined_function USING
            MESSAGE = format(
                'no form of %s fits the call', csvparse_internal.routine_name(routines[1])),
            DETAIL = array_to_string(misfits, E'.\n') || '.',
            HINT = 'Correct "parameters" or the option "table_type".';
    ELSIF cardinality(fitting) > 1 THEN
        RAISE ambiguous_function USING
            MESSAGE = format('the rows could go to %s in more than one way',
                             csvparse_internal.routine_name(routine)),
            DETAIL = format('The candidates are %s.', array_to_string(fitting, '; ')),
            HINT = 'Give one of these signatures as procedure_name, '
                   'or set the option "table_type".';
    END IF;
END
$$;
