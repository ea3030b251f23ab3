-- Fails if plpgsql_check has an error or a warning about any routine of the extension.
CREATE EXTENSION csvparse;
CREATE EXTENSION plpgsql_check;

DO $$
DECLARE
    findings text;
BEGIN
    SELECT string_agg(format('%s, line %s: %s', p.oid::regprocedure, f.lineno, f.message), E'\n')
    INTO findings
    FROM pg_proc AS p
    JOIN pg_language AS l ON l.oid = p.prolang AND l.lanname = 'plpgsql'
    JOIN pg_depend AS d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
    JOIN pg_extension AS e ON e.oid = d.refobjid AND e.extname = 'csvparse'
    CROSS JOIN LATERAL plpgsql_check_function_tb(
        p.oid,
        relid => CASE WHEN p.prorettype = 'trigger'::regtype THEN 'pg_class'::regclass ELSE 0 END,
        anyelememttype => 'text',
        fatal_errors => false) AS f;

    IF findings IS NOT NULL THEN
        RAISE E'plpgsql_check found:\n%', findings;
    END IF;
END
$$;
