-- Finding tables and routines by the names that T-SQL scripts and Data Factory give them.
-- These helpers run under a fixed search_path, so the caller's comes as an argument.

-- A regular expression for one part of a name: [bracketed], "quoted" or bare.
CREATE FUNCTION csvparse_internal.name_part_pattern() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN $re$(?:\[(?:[^]]|\]\])+\]|"(?:[^"]|"")+"|[^][\s."'(),;*]+)$re$;

-- The parts of database.schema.object, NULL where left out. All are NULL if the text is no name.
CREATE FUNCTION csvparse_internal.split_name(
    name text, OUT database_name text, OUT schema_name text, OUT object_name text)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    part text[] := regexp_match(
        name, format($re$^\s*(?:(%1$s)\.(%1$s)?\.|(%1$s)\.)?(%1$s)\s*\Z$re$,
                     csvparse_internal.name_part_pattern()));
BEGIN
    database_name := csvparse_internal.unquote_name(part[1]);
    schema_name := csvparse_internal.unquote_name(coalesce(part[2], part[3]));
    object_name := csvparse_internal.unquote_name(part[4]);
END
$$;

CREATE FUNCTION csvparse_internal.user_schemas(path name[]) RETURNS name[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT ARRAY(SELECT s FROM unnest(path) AS s WHERE NOT starts_with(s, 'pg_'))
$$;

-- The schemas to search for a name, in order.
CREATE FUNCTION csvparse_internal.schemas_for(name text, caller_path name[]) RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts record := csvparse_internal.split_name(name);
    schemas text[] := ARRAY(SELECT nspname FROM pg_namespace);
    found_schema text := csvparse_internal.match_name(parts.schema_name, schemas);
BEGIN
    IF parts.object_name IS NULL THEN
        RAISE invalid_name USING
            MESSAGE = format('%L is not a valid name', name),
            HINT = 'Write name, schema.name or [schema].[name with spaces].';
    ELSIF parts.database_name IS NOT NULL
          AND csvparse_internal.match_name(parts.database_name, ARRAY[current_database()]) IS NULL
    THEN
        RAISE feature_not_supported USING
            MESSAGE = format('"%s" is not in the current database, "%s"', name, current_database()),
            HINT = 'Leave the database out of the name.';
    END IF;

    IF parts.schema_name = 'pg_temp' THEN
        RETURN ARRAY[pg_my_temp_schema()];
    -- dbo is where SQL Server puts what has no schema of its own.
    ELSIF parts.schema_name IS NULL
          OR (found_schema IS NULL AND lower(parts.schema_name) = 'dbo') THEN
        RETURN ARRAY(SELECT quote_ident(s)::regnamespace::oid FROM unnest(caller_path) AS s);
    ELSIF found_schema IS NULL THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('schema "%s" does not exist', parts.schema_name),
            HINT = csvparse_internal.spelling_hint(parts.schema_name, schemas);
    ELSIF NOT has_schema_privilege(found_schema, 'USAGE') THEN
        PERFORM csvparse_internal.deny('USAGE', 'SCHEMA', quote_ident(found_schema));
    END IF;
    RETURN ARRAY[quote_ident(found_schema)::regnamespace::oid];
END
$$;

-- The table or view of that name. If there is none, an error, or NULL under missing_ok.
CREATE FUNCTION csvparse_internal.find_table(
    name text, caller_path name[], missing_ok boolean = false)
RETURNS regclass
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    schemas oid[] := csvparse_internal.schemas_for(name, caller_path);
    wanted text := (csvparse_internal.split_name(name)).object_name;
    kinds CONSTANT "char"[] := '{r, p, v, m, f}'::"char"[];
    names text[];
    found_name name := wanted::name;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class
                   WHERE relname = found_name AND relnamespace = ANY (schemas)
                     AND relkind = ANY (kinds)) THEN
        names := ARRAY(SELECT DISTINCT relname FROM pg_class
                       WHERE relnamespace = ANY (schemas) AND relkind = ANY (kinds));
        found_name := csvparse_internal.match_name(wanted, names);
    END IF;

    IF found_name IS NULL AND NOT missing_ok THEN
        RAISE undefined_table USING
            MESSAGE = format('table or view "%s" does not exist', name),
            HINT = csvparse_internal.spelling_hint(wanted, names);
    END IF;
    RETURN (SELECT oid FROM pg_class
            WHERE relname = found_name AND relnamespace = ANY (schemas) AND relkind = ANY (kinds)
            ORDER BY array_position(schemas, relnamespace) LIMIT 1);
END
$$;
