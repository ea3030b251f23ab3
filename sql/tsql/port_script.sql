-- Resolves the table names in the TRUNCATE TABLE and DELETE FROM statements that a script starts
-- with, which is all that most pre-copy scripts are. The rest must be PostgreSQL's SQL already.
CREATE FUNCTION csvparse_internal.port_script(script text, caller_path name[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parts text[] := regexp_match(
        script,
        format($re$(?x) ^ ([\s;]* (?:truncate\s+table | delete\s+from)) \s+
                        (%1$s (?:\.+ %1$s)*)
                        (\s*;.* | \s+where\M.* | \s*) \Z$re$,
               csvparse_internal.name_part_pattern()),
        'i');
BEGIN
    IF parts IS NULL THEN
        RETURN script;
    END IF;
    RETURN format('%s %s%s', parts[1],
                  csvparse_internal.qualified_table(
                      csvparse_internal.find_table(parts[2], caller_path)),
                  csvparse_internal.port_script(parts[3], caller_path));
END
$$;
