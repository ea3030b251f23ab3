-- What a change means. src/upsert gathers the facts, and asks once for each combination of them.

-- Returns upsert, delete, ignore or unknown.
CREATE FUNCTION csvparse_internal.upsert_operation(
    plan csvparse_internal.upsert_plan, indicator text)
RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(plan.operations ->> csvparse_internal.indicator_spelling(indicator), 'unknown');
END
$$;

-- The fate of a key's winning change.
--   operation: upsert, delete, or missing for a target row that a full snapshot lacks
--   held: the target's row is absent, soft_deleted, identical or different
--   versus_*: the change's version is lower (-1), equal (0) or higher (1); NULL if there is none
CREATE FUNCTION csvparse_internal.upsert_verdict(
    plan csvparse_internal.upsert_plan, operation text, held text,
    versus_row integer, versus_tombstone integer,
    OUT outcome text, OUT leaves_tombstone boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    outcome := CASE
        WHEN versus_row < 0 THEN 'stale'
        WHEN operation = 'upsert' THEN CASE
            WHEN versus_tombstone < 0 OR versus_tombstone = 0 AND plan.delete_rank > 0 THEN 'stale'
            -- Only a snapshot marks a row without raising its version, so only one undoes that.
            WHEN held = 'soft_deleted' AND versus_row = 0 AND plan.delete_rank > 0
                 AND NOT plan.delete_missing THEN 'stale'
            WHEN held = 'absent' THEN 'inserted'
            WHEN held = 'identical' THEN 'unchanged'
            ELSE 'updated' END
        WHEN held = 'absent' THEN 'unchanged'
        WHEN held = 'soft_deleted' AND versus_row IS DISTINCT FROM 1 THEN 'unchanged'
        WHEN operation = 'missing' THEN 'missing'
        WHEN versus_row = 0 AND plan.delete_rank < 0 THEN 'stale'
        ELSE 'deleted' END;

    leaves_tombstone := plan.tombstones IS NOT NULL AND operation <> 'upsert' AND outcome <> 'stale'
                        AND coalesce(versus_tombstone, 1) > 0;
END
$$;
