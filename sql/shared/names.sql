-- For each name, the position of the candidate that it claims, or NULL.
CREATE FUNCTION csvparse_internal.match_names(names text[], candidates text[]) RETURNS int[]
AS 'MODULE_PATHNAME', 'csvparse_match_names' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The candidate that a name is probably a misspelling of, or NULL.
CREATE FUNCTION csvparse_internal.near_miss(name text, candidates text[]) RETURNS text
AS 'MODULE_PATHNAME', 'csvparse_near_miss' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
