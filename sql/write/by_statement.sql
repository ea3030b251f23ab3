-- Tells a write by statement which row is in hand.
CREATE FUNCTION csvparse_internal.at_position(place bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'csvparse_at_position' LANGUAGE c STRICT;

-- The rows that such a write inserts into a table of Citus.
CREATE FUNCTION csvparse_internal.waiting_inserts() RETURNS SETOF record
AS 'MODULE_PATHNAME', 'csvparse_waiting_inserts' LANGUAGE c;
