-- A statement that writes rows calls this for each, so that an error can name the row's position.
CREATE FUNCTION csvparse_internal.at_position(place bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'csvparse_at_position' LANGUAGE c STRICT;

-- The rows to insert into a table that Citus distributes.
CREATE FUNCTION csvparse_internal.waiting_inserts() RETURNS SETOF record
AS 'MODULE_PATHNAME', 'csvparse_waiting_inserts' LANGUAGE c;
