-- For each name, the position of the candidate that it claims, or NULL.
CREATE FUNCTION csvparse_internal.match_names(names text[], candidates text[]) RETURNS int[]
AS 'MODULE_PATHNAME', 'csvparse_match_names' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The candidate that a name is probably a misspelling of, or NULL.
CREATE FUNCTION csvparse_internal.near_miss(name text, candidates text[]) RETURNS text
AS 'MODULE_PATHNAME', 'csvparse_near_miss' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The candidate that a name stands for, or NULL.
CREATE FUNCTION csvparse_internal.match_name(name text, candidates text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN candidates[(csvparse_internal.match_names(ARRAY[name], candidates))[1]];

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

CREATE FUNCTION csvparse_internal.identifier_list(names text[]) RETURNS text
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT string_agg(quote_ident(name), ', ') FROM unnest(names) AS name
$$;
