-- load_csv into a staging table, reported under the name of the table that it is staged for.
CREATE FUNCTION csvparse_internal.load_stage(
    stage regclass, target regclass, csv_data text, options jsonb)
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load_stage'
LANGUAGE c ROWS 1;

CREATE FUNCTION csvparse_internal.load_stage(
    stage regclass, target regclass, csv_data bytea, options jsonb)
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load_stage'
LANGUAGE c ROWS 1;

CREATE FUNCTION csvparse_internal.load_stage(
    stage regclass, target regclass, csv_data @extschema@.csv_file, options jsonb)
RETURNS TABLE (loaded bigint, rejected bigint)
AS 'MODULE_PATHNAME', 'csvparse_load_stage'
LANGUAGE c ROWS 1;

-- Moves a column's identity or serial sequence past a range of values, and never back.
-- Without the values it only checks the rights to do so.
CREATE FUNCTION csvparse_internal.advance_identity(
    target regclass, column_name name, lowest bigint, highest bigint)
RETURNS void
AS 'MODULE_PATHNAME', 'csvparse_advance_identity' LANGUAGE c;

-- The rows of a load that goes through INSERT.
CREATE FUNCTION csvparse_internal.waiting_rows() RETURNS SETOF record
AS 'MODULE_PATHNAME', 'csvparse_waiting_rows' LANGUAGE c;

-- Tells a load that goes through INSERT which line is in hand.
CREATE FUNCTION csvparse_internal.at_line(line bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'csvparse_at_line' LANGUAGE c STRICT;
