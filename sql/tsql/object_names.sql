-- The table or view that a name in T-SQL's spelling stands for, under the current search_path.
CREATE FUNCTION csvparse_internal.find_table(name text, missing_ok boolean = false)
RETURNS regclass
AS 'MODULE_PATHNAME', 'csvparse_find_table' LANGUAGE c STABLE STRICT;
