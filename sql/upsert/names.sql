-- From the names in a call to the columns that they mean.

-- Splits a comma-separated list. Double quotes or brackets protect a name with a comma in it.
CREATE FUNCTION csvparse_internal.split_names(list text) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT CASE WHEN name ~ '^(".+"|\[.+\])$' THEN csvparse_internal.unquote_name(name)
                    ELSE name END
        FROM regexp_matches(list, '(?:"[^"]*"|\[[^]]*\]|[^,])+', 'g') AS piece,
             btrim(piece[1], E' \t\r\n') AS name
        WHERE name <> '')
$$;

-- The target's key columns. An empty list gives none, and NULL the primary key.
CREATE FUNCTION csvparse_internal.target_key(target regclass, list text) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key text[] := coalesce(csvparse_internal.split_names(list),
                           csvparse_internal.primary_key(target));
BEGIN
    IF key IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('target %s has no primary key', target),
            HINT = 'Name the key columns, or pass an empty key to append every row.';
    END IF;
    RETURN csvparse_internal.required_names(
        key, csvparse_internal.column_names(target), 'target', 'the key');
END
$$;

CREATE FUNCTION csvparse_internal.require_same_length(
    purpose text, in_stage text[], in_target text[])
RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(in_stage) <> cardinality(in_target) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the stage''s %s (%s) does not pair up with the target''s (%s)',
                             purpose, array_to_string(in_stage, ', '),
                             array_to_string(in_target, ', ')),
            HINT = 'List as many columns for one as for the other.';
    END IF;
END
$$;

-- The stage's indicator column, or NULL.
CREATE FUNCTION csvparse_internal.stage_indicator(
    request csvparse_internal.upsert_request, stage text[])
RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given text[] := csvparse_internal.split_names(request.indicator);
    usual text[] := (csvparse_internal.describe_feed(request.options)).indicators;
    indicator text;
BEGIN
    IF cardinality(given) > 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the DML indicator "%s" is more than one column', request.indicator),
            HINT = 'Combine them in a view over the stage.';
    END IF;

    -- The procedure that this one replaces had no way to leave the argument out, so callers pass X.
    IF upper(given[1]) = 'X' THEN
        indicator := csvparse_internal.match_name(given[1], stage);
    ELSE
        indicator :=
            (csvparse_internal.required_names(given, stage, 'stage', 'the DML indicator'))[1];
    END IF;
    indicator := coalesce(indicator,
                          (array_remove(csvparse_internal.matched_names(usual, stage), NULL))[1]);

    IF indicator IS NULL AND request.options ? 'operations' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the option "operations" needs a DML indicator',
            HINT = 'Name the stage''s column in the argument dml_indicator.';
    END IF;
    RETURN indicator;
END
$$;

-- The stage's version columns, and the target's, which are NULL if it keeps no version.
CREATE FUNCTION csvparse_internal.version_names(
    request csvparse_internal.upsert_request, stage text[],
    OUT in_stage text[], OUT in_target text[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    option jsonb := request.options -> 'target_version';
    usual text[] := (csvparse_internal.describe_feed(request.options)).versions;
BEGIN
    in_stage := csvparse_internal.split_names(
        coalesce(request.stage_version, request.target_version));
    in_target := csvparse_internal.split_names(
        CASE jsonb_typeof(option) WHEN 'string' THEN option #>> '{}'
                                  ELSE request.target_version END);

    -- Of a feed's usual columns, only the first is in every form of it.
    IF in_stage IS NULL AND usual IS NOT NULL THEN
        in_stage := usual[1]
                    || array_remove(csvparse_internal.matched_names(usual[2:], stage), NULL);
    END IF;
    in_stage := csvparse_internal.required_names(
        coalesce(in_stage, in_target, '{}'), stage, 'stage', 'the version');

    IF option = 'false' THEN
        in_target := NULL;
    ELSE
        in_target := csvparse_internal.required_names(
            coalesce(in_target, in_stage), csvparse_internal.column_names(request.target),
            'target', 'the version',
            'Set the option "target_version" to the target''s own names, '
            'or to false to order changes within the batch only.');
        PERFORM csvparse_internal.require_same_length('version', in_stage, in_target);
    END IF;
END
$$;
