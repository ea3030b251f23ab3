\i test/reading.sql
CREATE TYPE pg_temp.event AS (name text, day date);
-- DateStyle plays no part in reading.
SET DateStyle = 'ISO, YMD';

SELECT type, field, pg_temp.value(type, field) FROM (VALUES
    ('date', '03/04/2024'), ('date', '31/01/2024'), ('date', '3-4-24'), ('date', '04.03.24'),
    ('date', '240304'), ('timestamp', '10:00 03/04/2024'), ('date', '45123.125'),
    ('date', '2024/3/4'), ('date', '20240304'), ('date', '04.03.2024'), ('date', '09-Mar-11'),
    ('date', 'Monday, March 4, 2024'), ('date', '4 Mar 49'), ('date', '4 Mar 50'),
    ('date', '2024-03-04 00:00:00.000'), ('date', '0044-03-15 BC'), ('date', '-infinity'),
    ('date', '2023-02-29'), ('date', 'today'), ('timestamptz', 'Yesterday 10:00'), ('time', 'now'),
    ('timestamp', '2024-03-04T10:00:00+02:00'), ('timestamp', '2024-03-04 10:00 PST'),
    ('timestamp', '2024-03-04T10:00:00Z'), ('time', '10:00:00+02'),
    ('timestamp', '9999-12-31 23:59:59.9999999'), ('time', '23:59:59.9999999'),
    ('timetz', '23:59:59.9999999+01'), ('timestamp(1)', '2024-03-04 10:00:00.26'),
    ('timestamp', 'Mar  4 2021 01:02:03:450PM'), ('timestamp', '04 Mar 2021 12:02:03:45AM'),
    ('timestamp', 'Mar  4 2021  1:02PM'), ('timestamp', 'Thu Mar 04 13:02:03.1234567 2021'),
    ('timestamptz', '2021-03-04 13:02:03.1234567 -05:00'), ('time', '1:02 PM'),
    ('date[]', '{2024-03-04}'), ('date[]', '{03/04/2024}'), ('daterange', '[today,)')
) AS v(type, field);

SELECT type, field, options, pg_temp.value(type, field, options::jsonb) FROM (VALUES
    ('date', '03/04/2024', '{"date_order": "dmy"}'),
    ('date', '03.04.2024', '{"date_order": "mdy"}'),
    ('date', '03-04-05', '{"date_order": "ymd"}'),
    ('date', '03042024', '{"date_order": "dmy"}'),
    ('date', '2024-03-04', '{"date_order": "dmy"}'),
    ('date', '03/13/2024', '{"date_order": "dmy"}'),
    ('timestamp', '3/4/2024 12:05:00 AM', '{"date_order": "mdy"}'),
    ('date[]', '{03/04/2024}', '{"date_order": "dmy"}'),
    ('timestamp[]', '{"2024-03-04 10:00+02"}', '{}'),
    ('timestamp[]', '[0:1]={"2024-03-04 10:00:00.5+00:00",2024-03-04T10:00Z}', '{}'),
    ('tsrange', '[2024-03-04 10:00,"2024-03-05 10:00 PST")', '{}'),
    ('tstzrange', '[2024-03-04 10:00+02,)', '{}'),
    ('pg_temp.event', '(snow 1.1234567,2024-03-04)', '{}'),
    ('pg_temp.event', '(x,03/04/2024)', '{}'),
    ('pg_temp.event', '(x,03/04/2024)', '{"date_order": "dmy"}'),
    ('date', '2024-04-03', '{"date_format": "YYYY-DD-MM"}'),
    ('date', '4/3/55', '{"date_format": "DD/MM/YY"}'),
    ('date', '4/3/24', '{"date_format": "DD/MM/YYYY"}'),
    ('date', '01/01/0001', '{"date_format": "DD/MM/YYYY"}'),
    ('date', '01 Jan 0001', '{"date_format": "DD Mon YYYY"}'),
    ('date', '00/00/0000', '{"date_format": "DD/MM/YYYY"}'),
    ('date', '00/03/2024', '{"date_format": "DD/MM/YYYY"}'),
    ('date', '30/02/2024', '{"date_format": "DD/MM/YYYY"}'),
    ('date', '04/03/2024 x', '{"date_format": "DD/MM/YYYY"}'),
    ('timestamp', '04/03/2024 23.59.59.9999999', '{"timestamp_format": "DD/MM/YYYY HH24.MI.SS.US"}'),
    ('timestamp', '2024-03-04 10 +02', '{"timestamp_format": "YYYY-MM-DD HH24 TZH"}'),
    ('timestamptz', '2024-03-04 10 +02', '{"timestamp_format": "YYYY-MM-DD HH24 TZH"}'),
    ('timestamptz', '04/07/2024 10', '{"timestamp_format": "DD/MM/YYYY HH24", "time_zone": "Europe/Berlin"}'),
    ('timestamptz', '2024-07-04 10:00:00', '{"time_zone": "Europe/Berlin"}'),
    ('timestamptz', '2024-07-04 10:00:00Z', '{"time_zone": "Europe/Berlin"}'),
    ('timestamp', '2024-07-04 10:00:00', '{"time_zone": "Europe/Berlin"}'),
    ('timestamp', '2024-07-04 10:00:00-04', '{"time_zone": "Europe/Berlin"}'),
    ('timestamp', '2024-07-04 10:00 EDT', '{"time_zone": "Europe/Berlin"}'),
    ('timestamp', '2024-07-04 10:00', '{"time_zone": "+02:00"}')
) AS v(type, field, options);

SELECT type, field, pg_temp.value(type, field) FROM (VALUES
    ('numeric', '3,5'), ('float8', '1,234.50'), ('int', '1 234'), ('money', '3,5'),
    ('money', '1,234.50'), ('numeric', '$5'), ('money', '1.0002'), ('money', '-1.2000'),
    ('money', '$1,234.50'), ('money', '$1,5'), ('numeric(5,2)', '1.005'), ('numeric(3,2)', '9.995'),
    ('int', U&'\22125'), ('int', '12.0'), ('int', '-.00'), ('int', '12.5'), ('int', ' +12 '), ('smallint', '32768'),
    ('bigint', '-9223372036854775808'), ('float8', 'NaN'), ('real', '1e39'), ('boolean', ' Yes'),
    ('bytea', '0xCAFE'), ('bytea', '\xCAFE'), ('bytea', '0x'), ('bytea', 'CAFE'), ('bytea', '0xCAF'),
    ('int', 'NULL'), ('json', 'NULL'), ('int', 'n/a'), ('text', 'NULL'), ('jsonb', 'null'),
    ('int', '""'), ('date', '" "'), ('text', '""'), ('varchar(3)', 'äöü'), ('varchar(3)', 'abcd'),
    ('char(3)', 'ä'), ('"char"', 'ab'), ('uuid', '{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}'),
    ('numeric', '(50.00)'), ('numeric', '50.00-'), ('int', '50+'), ('int', '5.0-'), ('money', '1.25-'), ('int', '-5-'), ('float8', '1e5-'),
    ('bigint', '1.91431E+18'), ('smallint', '+40000.0'), ('float8', '1E+999'),
    ('inet', ' 10.0.0.1 '), ('int[]', '{1,2}'), ('interval', '1 day')
) AS v(type, field);

SELECT type, field, options, pg_temp.value(type, field, options::jsonb) FROM (VALUES
    ('numeric', '3,5', '{"decimal_separator": ","}'),
    ('numeric', '3.5', '{"decimal_separator": ","}'),
    ('float8', '-1,5E-3', '{"decimal_separator": ","}'),
    ('money', '1.234,50', '{"decimal_separator": ",", "thousands_separator": "."}'),
    ('int', '1.234', '{"decimal_separator": ",", "thousands_separator": "."}'),
    ('numeric', '1.23', '{"decimal_separator": ",", "thousands_separator": "."}'),
    ('int', '1,234,567', '{"thousands_separator": ","}'),
    ('int', '12,34', '{"thousands_separator": ","}'),
    ('int', '0,234', '{"thousands_separator": ","}'),
    ('int', U&'1\00A0234', '{"thousands_separator": " "}'),
    ('numeric', '1.234', '{"delimiter": ";"}'),
    ('int', '1.000', '{"delimiter": ";"}'),
    ('numeric', '0.234', '{"delimiter": ";"}'),
    ('numeric', '1.234', '{"delimiter": ";", "decimal_separator": "."}'),
    ('numeric', '($1,212.50)', '{"currency_symbol": "$", "thousands_separator": ","}'),
    ('numeric', '(12.50)', '{"currency_symbol": "$"}'),
    ('numeric', '$-1', '{"currency_symbol": "$"}'),
    ('numeric', '(-1)', '{"currency_symbol": "$"}'),
    ('numeric', '-1,5 €', '{"currency_symbol": "€", "decimal_separator": ","}'),
    ('numeric', '1.234,50-', '{"decimal_separator": ",", "thousands_separator": "."}'),
    ('numeric', '$5.50-', '{"currency_symbol": "$"}'),
    ('numeric', '5- €', '{"currency_symbol": "€"}'),
    ('numeric', '5 €-', '{"currency_symbol": "€"}'),
    ('numeric', '(5-)', '{"currency_symbol": "€"}'),
    ('int', '1,5', '{"decimal_separator": ","}'),
    ('bytea', 'CAFE', '{"binary": "hex"}'),
    ('bytea', 'yv4=', '{"binary": "base64"}'),
    ('bytea', ' \000', '{"binary": "escape"}'),
    ('int', '999', '{"null": "999"}'),
    ('int', ' NA ', '{"null": "NA"}'),
    ('text', ' a ', '{"trim": true}')
) AS v(type, field, options);

SELECT pg_temp.typed('a int, b numeric', '1;3,5'::text, options::jsonb)
FROM (VALUES ('{"header": false}'), ('{"header": false, "decimal_separator": ","}')) AS v(options);
SELECT pg_temp.typed('a int, b int, c text', '1,NULL,"NULL"'::text, options::jsonb)
FROM (VALUES ('{"header": false}'), ('{"header": false, "null": "NULL"}')) AS v(options);

-- In quotes, a spelling of NULL is a value only if the type has that value.
CREATE TYPE pg_temp.word AS ENUM ('NULL');
SELECT pg_temp.typed('a int, b date, c uuid, d jsonb, e bytea, f int[], g text, h pg_temp.word, i jsonb, j int',
                     '"NULL","NULL","NULL","NULL","NULL","NULL","NULL","NULL","null","999"'::text,
                     '{"header": false, "null": ["NULL", "null", "999"]}');
SELECT pg_temp.typed('a int, b date', '"1",""'::text, '{"header": false}');

-- Domains hold, for a NULL and for a column that the file lacks too.
CREATE DOMAIN pg_temp.code AS varchar(2) NOT NULL CHECK (VALUE = upper(VALUE));
SELECT pg_temp.typed('id int, c pg_temp.code', data, '{"missing_columns": "pad"}')
FROM unnest(ARRAY[E'id,c\n1,AB', E'id,c\n1,ab', E'id,c\n1,ABC', E'id,c\n1,', E'id\n1']) AS data;

-- In full, an error says what to do.
SELECT * FROM parse_csv_as(NULL::record, E'ship_date\n03/04/2024') AS r(ship_date date);
SELECT * FROM parse_csv_as(NULL::record, E'd\n31.02.2024') AS r(d date);
SELECT * FROM parse_csv_as(NULL::record, E'n\nx') AS r(n int);
