-- Which of the candidate columns a source supplies, as a typed reader would find them.
CREATE FUNCTION csvparse_internal.csv_columns(
    csv_data text, candidates text[], options jsonb)
RETURNS text[]
AS 'MODULE_PATHNAME', 'csvparse_csv_columns'
LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.csv_columns(
    csv_data bytea, candidates text[], options jsonb)
RETURNS text[]
AS 'MODULE_PATHNAME', 'csvparse_csv_columns'
LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.csv_columns(
    csv_data @extschema@.csv_file, candidates text[], options jsonb)
RETURNS text[]
AS 'MODULE_PATHNAME', 'csvparse_csv_columns'
LANGUAGE c VOLATILE STRICT;
