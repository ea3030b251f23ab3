CREATE FUNCTION csvparse_internal.deny(privilege text, kind text, object text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE insufficient_privilege USING
        MESSAGE = format('permission denied for %s %s', lower(kind), object),
        HINT = format('Run GRANT %s ON %s %s TO %I.', privilege, kind, object, current_user);
END
$$;

-- With no columns, the right is needed on the table as a whole.
CREATE FUNCTION csvparse_internal.require_right(relation regclass, privilege text, columns text[])
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lacking text;
BEGIN
    IF has_table_privilege(relation, privilege) THEN
        RETURN;
    END IF;

    SELECT string_agg(quote_ident(name), ', ') INTO lacking
    FROM (SELECT DISTINCT unnest(columns) ORDER BY 1) AS needed (name)
    WHERE NOT has_column_privilege(relation, name, privilege);

    IF columns IS NULL OR lacking IS NOT NULL THEN
        PERFORM csvparse_internal.deny(concat(privilege, ' (' || lacking || ')'), 'TABLE',
                                       relation::text);
    END IF;
END
$$;
