-- What COPY ... (FORMAT csvparse) turns into. Only the library can make the argument.
CREATE PROCEDURE csvparse_internal.run_copy(statement internal)
AS 'MODULE_PATHNAME', 'csvparse_run_copy' LANGUAGE c;
