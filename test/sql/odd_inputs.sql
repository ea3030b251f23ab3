-- Inputs that the fuzzer found.
CREATE TYPE odd_day AS (day date);

-- PostgreSQL's message quotes two bytes of a three-byte character.
SELECT message FROM check_csv(NULL::odd_day, E'day\n€4.03.49', '{"date_format": "DD.MM.YY"}');

-- The search for a near miss compares a name with one that it begins with.
SELECT csvparse_internal.near_miss('nameless', '{name}');

DROP TYPE odd_day;
