-- upsert_from_query and apply_query. The source may also be the name of a table or view.

CREATE FUNCTION @extschema@.apply_query(
    target_table regclass, source_query text, key text = NULL, version text = NULL,
    dml_indicator text = NULL, options jsonb = '{}')
RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, stale bigint,
               superseded bigint, ignored bigint, missing bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_upsert_query' LANGUAGE c ROWS 1;

COMMENT ON FUNCTION @extschema@.apply_query(regclass, text, text, text, text, jsonb)
IS 'applies the newest change per key from a query, and returns the counts';

CREATE PROCEDURE @extschema@.upsert_from_query(
    target_table regclass, source_query text, key text = NULL, version text = NULL,
    dml_indicator text = NULL, options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_upsert_query' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.upsert_from_query(regclass, text, text, text, text, jsonb)
IS 'applies the newest change per key from a query';
