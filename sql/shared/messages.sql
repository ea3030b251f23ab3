-- NULL unless the name looks like a misspelling of a candidate.
CREATE FUNCTION csvparse_internal.suggestion(name text, candidates text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT 'Perhaps you meant "' || csvparse_internal.near_miss(name, candidates) || '".'
$$;

CREATE FUNCTION csvparse_internal.quoted_list(names text[]) RETURNS text
AS 'MODULE_PATHNAME', 'csvparse_quoted_list' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- "1 row", "2 rows".
CREATE FUNCTION csvparse_internal.counted(count bigint, noun text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT count || ' ' || noun || CASE WHEN count = 1 THEN '' ELSE 's' END
$$;

-- A name that means the same under any search_path.
CREATE FUNCTION csvparse_internal.full_name(catalog regclass, object oid) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (pg_identify_object(catalog, object, 0)).identity;

CREATE FUNCTION csvparse_internal.qualified_table(relation regclass) RETURNS text
LANGUAGE sql STABLE
RETURN csvparse_internal.full_name('pg_class', relation);
