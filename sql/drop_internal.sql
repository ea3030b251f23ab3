-- An update drops everything in csvparse_internal, and then creates it anew. A routine that a
-- trigger or a public routine depends on stays, and is replaced in place.
DO $$
DECLARE
    member record;
    has_dropped boolean := true;
    is_last_round boolean;
BEGIN
    LOOP
        is_last_round := NOT has_dropped;
        has_dropped := false;
        FOR member IN
            SELECT object.type, object.identity, d.classid = 'pg_proc'::regclass AS is_routine
            FROM pg_depend AS d
            JOIN pg_extension AS e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
            CROSS JOIN pg_identify_object(d.classid, d.objid, 0) AS object
            WHERE e.extname = 'csvparse' AND d.deptype = 'e' AND object.schema = 'csvparse_internal'
        LOOP
            BEGIN
                EXECUTE format('DROP %s IF EXISTS %s', member.type, member.identity);
                has_dropped := true;
            EXCEPTION WHEN dependent_objects_still_exist THEN
                -- A type or a view can't be replaced in place. The error names what needs it.
                IF is_last_round AND NOT member.is_routine THEN
                    RAISE;
                END IF;
            END;
        END LOOP;
        EXIT WHEN is_last_round;
    END LOOP;
END
$$;
