-- The options that belong to the named groups.
CREATE FUNCTION csvparse_internal.pick_options(options jsonb, VARIADIC groups text[]) RETURNS jsonb
AS 'MODULE_PATHNAME', 'csvparse_pick_options' LANGUAGE c STABLE PARALLEL SAFE;
