-- Inputs that the fuzzer found.
CREATE DOMAIN odd_text AS text CHECK (to_date(VALUE, 'DD') IS NOT NULL);
CREATE TYPE odd_day AS (day odd_text);

-- PostgreSQL's message quotes two bytes of a three-byte character.
SELECT message FROM check_csv(NULL::odd_day, E'day\n€4');

-- The search for a near miss compares a name with one that it begins with.
SELECT csvparse_internal.near_miss('nameless', '{name}');

DROP TYPE odd_day, odd_text;
