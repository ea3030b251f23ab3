-- For each name, the position of the candidate that it claims, or NULL.
CREATE FUNCTION csvparse_internal.match_names(names text[], candidates text[]) RETURNS int[]
AS 'MODULE_PATHNAME', 'csvparse_match_names' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The candidate that a name is probably a misspelling of, or NULL.
CREATE FUNCTION csvparse_internal.near_miss(name text, candidates text[]) RETURNS text
AS 'MODULE_PATHNAME', 'csvparse_near_miss' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION csvparse_internal.unquote_name(part text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE left(part, 1)
           WHEN '[' THEN replace(substr(part, 2, length(part) - 2), ']]', ']')
           WHEN '"' THEN replace(substr(part, 2, length(part) - 2), '""', '"')
           ELSE part
       END;

-- The candidate that a name stands for, or NULL.
CREATE FUNCTION csvparse_internal.match_name(name text, candidates text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN candidates[(csvparse_internal.match_names(ARRAY[name], candidates))[1]];

CREATE FUNCTION csvparse_internal.column_names(relation regclass) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN ARRAY(SELECT attname::text FROM pg_attribute
                 WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum);
END
$$;

-- For each name, the candidate that it matches, or NULL.
CREATE FUNCTION csvparse_internal.matched_names(names text[], candidates text[]) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(SELECT candidates[claim]
                 FROM unnest(csvparse_internal.match_names(names, candidates)) AS claim)
$$;

-- The same, where every name must match. The owner is "stage", "source" or "target".
CREATE FUNCTION csvparse_internal.required_names(
    names text[], candidates text[], owner text, purpose text, advice text = NULL)
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    matches text[] := csvparse_internal.matched_names(names, candidates);
    lacking text := names[array_position(matches, NULL)];
BEGIN
    IF lacking IS NOT NULL THEN
        RAISE undefined_column USING
            MESSAGE = format('the %s has no column "%s" for %s', owner, lacking, purpose),
            HINT = concat_ws(' ', coalesce(
                csvparse_internal.suggestion(lacking, candidates),
                format('Its columns are %s.', csvparse_internal.quoted_list(candidates))), advice);
    END IF;
    RETURN matches;
END
$$;

-- Column names under the option "columns", with NULL for one that is dropped.
CREATE FUNCTION csvparse_internal.renamed_columns(
    names text[], renames jsonb, owner text DEFAULT 'stage')
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old_names text[];
    new_names text[];
BEGIN
    IF renames IS NULL THEN
        RETURN names;
    ELSIF jsonb_typeof(renames) = 'object' THEN
        SELECT array_agg(key), array_agg(value) INTO old_names, new_names
        FROM jsonb_each_text(renames);
        old_names := csvparse_internal.required_names(old_names, names, owner,
                                                      'the option "columns"');
        RETURN ARRAY(SELECT CASE WHEN position IS NULL THEN name ELSE new_names[position] END
                     FROM unnest(names) AS name, array_position(old_names, name) AS position);
    ELSIF jsonb_array_length(renames) <> cardinality(names) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the option "columns" has %s names for the %s''s %s columns',
                             jsonb_array_length(renames), owner, cardinality(names)),
            HINT = 'Name every column in order, or give an object that renames some.';
    END IF;
    RETURN ARRAY(SELECT jsonb_array_elements_text(renames));
END
$$;

CREATE FUNCTION csvparse_internal.identifier_list(names text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(quote_ident(name), ', ') FROM unnest(names) AS name
$$;
