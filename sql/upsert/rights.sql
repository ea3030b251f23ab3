-- Finding missing rights before any work is done. Every statement still checks its own.

CREATE FUNCTION csvparse_internal.require_sequence_rights(plan csvparse_internal.upsert_plan)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sequence text;
BEGIN
    -- A serial column that is not staged takes its next value with the caller's rights.
    SELECT serial INTO sequence
    FROM pg_attribute, pg_get_serial_sequence(plan.target::text, attname) AS serial
    WHERE attrelid = plan.target AND atthasdef AND attnum <> ALL (plan.attnums)
      AND NOT has_sequence_privilege(serial, 'USAGE, UPDATE');
    IF FOUND THEN
        PERFORM csvparse_internal.deny('USAGE', 'SEQUENCE', sequence);
    END IF;

    PERFORM csvparse_internal.advance_identity(plan.target, name::name, NULL, NULL)
    FROM unnest(plan.columns) WHERE name IS NOT NULL;
END
$$;

CREATE FUNCTION csvparse_internal.require_upsert_rights(plan csvparse_internal.upsert_plan)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    flag text[] := array_remove(ARRAY[(plan.soft_delete).name], NULL);
    written text[] := flag || ARRAY(SELECT name FROM unnest(plan.columns) WHERE name IS NOT NULL);
    deletes boolean := plan.key_count > 0 AND (plan.has_indicator OR plan.delete_missing);
    remembered text[] := ARRAY(SELECT name FROM unnest(plan.columns) WHERE role <> 'value');
BEGIN
    PERFORM csvparse_internal.require_right(plan.target, 'INSERT', written);
    IF plan.key_count > 0 THEN
        PERFORM csvparse_internal.require_right(plan.target, 'SELECT', written);
        PERFORM csvparse_internal.require_right(
            plan.target, 'UPDATE',
            flag || ARRAY(SELECT name FROM unnest(plan.columns) WHERE updatable));
    END IF;
    IF deletes AND flag = '{}' THEN
        PERFORM csvparse_internal.require_right(plan.target, 'DELETE', NULL);
    END IF;

    IF plan.tombstones IS NOT NULL THEN
        PERFORM csvparse_internal.require_right(plan.tombstones, 'SELECT', remembered);
    END IF;
    IF plan.tombstones IS NOT NULL AND deletes THEN
        PERFORM csvparse_internal.require_right(plan.tombstones, 'INSERT', remembered);
        PERFORM csvparse_internal.require_right(
            plan.tombstones, 'UPDATE',
            ARRAY(SELECT name FROM unnest(plan.columns) WHERE role = 'version'));
    END IF;

    IF plan.output_table IS NOT NULL THEN
        PERFORM csvparse_internal.require_right(
            plan.target, 'SELECT', csvparse_internal.column_names(plan.target));
        PERFORM csvparse_internal.require_right(
            plan.output_table, 'INSERT', '{action, key, old_row, new_row}');
    END IF;
    PERFORM csvparse_internal.require_sequence_rights(plan);
END
$$;
