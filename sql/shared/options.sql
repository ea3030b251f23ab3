-- Validates options against the named groups, and fills in their fixed defaults.
CREATE FUNCTION csvparse_internal.check_options(options jsonb, VARIADIC groups text[]) RETURNS jsonb
AS 'MODULE_PATHNAME', 'csvparse_check_options' LANGUAGE c STABLE PARALLEL SAFE;

-- The options that belong to the named groups.
CREATE FUNCTION csvparse_internal.pick_options(options jsonb, VARIADIC groups text[]) RETURNS jsonb
AS 'MODULE_PATHNAME', 'csvparse_pick_options' LANGUAGE c STABLE PARALLEL SAFE;

CREATE FUNCTION csvparse_internal.reject_option(key text, hint text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE invalid_parameter_value USING
        MESSAGE = format('invalid value for option "%s"', key), HINT = hint;
END
$$;
