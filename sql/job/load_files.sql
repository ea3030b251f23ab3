CREATE PROCEDURE @extschema@.load_files(target_table regclass, pattern text, options jsonb = '{}')
AS 'MODULE_PATHNAME', 'csvparse_load_files' LANGUAGE c;

COMMENT ON PROCEDURE @extschema@.load_files(regclass, text, jsonb)
IS 'loads the files on the server that match a pattern, and commits each';
