\i test/reading.sql
SELECT about, pg_temp.typed('id int, nm text, day date', pg_temp.bytes(data),
                            '{"widths": [3, 5, 10], "header": false}' || options::jsonb)
FROM (VALUES
    ('padding', '  1Ann  2024-03-04\r\n2   "B, 2024-03-05\r\n', '{}'),
    ('characters, not bytes', '001Zo\303\253  2024-03-04', '{}'),
    ('decoded first', '001Zo\353  2024-03-04', '{"encoding": "windows-1252"}'),
    ('not decoded', '001Zo\353  2024-03-04', '{}'),
    ('NULLs and blank lines', '                  \n\n  \n1                 \n', '{}'),
    ('short', '  1Ann  2024-03-04\n  2Bo', '{}'),
    ('short, allowed', '  1Ann  2024-03-04\n  2Bo', '{"missing_fields": "pad"}'),
    ('long', '  1Ann  2024-03-04 \n', '{}'),
    ('long, allowed', '  1Ann  2024-03-04xx\n', '{"extra_fields": "ignore"}'),
    ('rejected', '  1Ann\n  xAnn  2024-03-04\n  3Cy   2024-03-04', '{"on_error": "ignore"}'),
    ('a header', 'Staff\nID Nm   Day\n  1Ann  2024-03-04', '{"header": true}'),
    ('a filler', '  1Ann  2024-03-04', '{"columns": ["id", null, "day"], "missing_columns": "pad"}'),
    ('a trailer', 'H\n  1Ann  2024-03-04\nT  1    ', '{"skip_rows": 1, "trailer": "T{rows}"}'),
    ('no line ends', '  1Zo\303\253  2024-03-04  2Bo   2024-03-05\r\n', '{"row_terminator": ""}'),
    ('no line ends, cut', '  1Ann  2024-03-04  2Bo   2024', '{"row_terminator": ""}'),
    ('no line ends, but a trailer', '  1Ann  2024-03-04T1', '{"row_terminator": "", "trailer": "T{rows}"}'),
    ('another terminator', '  1Ann  2024-03-04|', '{"row_terminator": "|"}'),
    ('a delimiter too', '', '{"delimiter": ","}'),
    ('a quote too', '', '{"quote": "''"}')
) AS v(about, data, options);
SELECT pg_temp.fields(E'a b\n c '::text, '{"widths": [1, 2]}');
SELECT pg_temp.typed('a int, b int', '12'::text, '{"widths": [1, 1], "dialect": "bcp"}');
SELECT pg_temp.typed('a int, b int', '12'::text, '{"widths": [1, 1]}');
SELECT pg_temp.fields('a'::text, '{"row_terminator": ""}');

-- Across many buffers, with and without line ends, the fields are those that substr finds.
SELECT setseed(0.16);
CREATE TEMP TABLE lines AS
SELECT i, rpad(i::text, 6) || lpad(substr('aé日😀 "x,', (random() * 9)::int, (random() * 9)::int), 11)
          || rpad(left(md5(i::text), i % 21), 20) AS line
FROM generate_series(1, 20000) AS i;
SELECT ARRAY(SELECT fields::text FROM parse_csv_fields(
                 (SELECT string_agg(line, ending ORDER BY i) FROM lines),
                 options => jsonb_build_object('widths', '[6, 11, 20]'::jsonb, 'row_terminator', ending)))
       = ARRAY(SELECT ARRAY[trim(left(line, 6)), trim(substr(line, 7, 11)), trim(right(line, 20))]::text
               FROM lines ORDER BY i)
FROM unnest(ARRAY['', E'\r\n']) AS ending;
