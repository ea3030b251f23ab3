-- upsert_from_stage and apply_stage.

CREATE FUNCTION @extschema@.apply_stage(
    target_table regclass, source_table regclass, key text = NULL, version text = NULL,
    dml_indicator text = NULL, options jsonb = '{}')
RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, stale bigint,
               superseded bigint, ignored bigint, missing bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_upsert_stage' LANGUAGE c ROWS 1;

COMMENT ON FUNCTION @extschema@.apply_stage(regclass, regclass, text, text, text, jsonb)
IS 'applies the newest change per key from a staging table or view, and returns the counts';

CREATE PROCEDURE @extschema@.upsert_from_stage(
    target_table regclass, source_table regclass, key text = NULL, version text = NULL,
    dml_indicator text = NULL, options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_upsert_stage' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.upsert_from_stage(regclass, regclass, text, text, text, jsonb)
IS 'applies the newest change per key from a staging table or view';

CREATE PROCEDURE @extschema@.upsert_from_stage(
    target_table regclass, target_key text, target_version text,
    source_table regclass, source_key text, source_version text,
    source_dml_indicator text, options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_upsert_stage' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.upsert_from_stage(
    regclass, text, text, regclass, text, text, text, jsonb)
IS 'applies the newest change per key from a stage whose key and version have their own names';
