-- An export needs the privileges of COPY TO, and obeys row security.
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_exporter;
CREATE TABLE notes (id int, owner name, secret text);
INSERT INTO notes VALUES (1, 'regress_exporter', 'a'), (2, 'someone', 'b');
CREATE FUNCTION pg_temp.purge() RETURNS int LANGUAGE sql AS 'DELETE FROM notes RETURNING 1';

-- A function's source may only read.
\set VERBOSITY sqlstate
SELECT to_csv('SELECT pg_temp.purge()');

SET ROLE regress_exporter;
SELECT to_csv('notes');
SELECT export_csv('SELECT 1', '/nowhere/notes.csv');
RESET ROLE;

GRANT SELECT (id, owner) ON notes TO regress_exporter;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (owner = current_user);
SET ROLE regress_exporter;
SELECT to_csv('notes');
SELECT convert_from(to_csv('SELECT id FROM notes'), 'UTF8');
SET row_security = off;
SELECT to_csv('SELECT id FROM notes');
RESET ROLE;

DROP TABLE notes;
DROP ROLE regress_exporter;
