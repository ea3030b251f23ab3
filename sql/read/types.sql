CREATE FUNCTION csvparse_internal.reader_support(request internal) RETURNS internal
AS 'MODULE_PATHNAME', 'csvparse_reader_support' LANGUAGE c STRICT;
