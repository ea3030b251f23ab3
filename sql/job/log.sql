-- Records a load from a table or a query, if the options name a log table.
CREATE FUNCTION csvparse_internal.log_load(
    options jsonb, target text, source text, started_at timestamptz, counts jsonb)
RETURNS void
AS 'MODULE_PATHNAME', 'csvparse_log_load' LANGUAGE c STRICT;
