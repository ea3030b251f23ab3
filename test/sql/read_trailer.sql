\i test/reading.sql
SELECT trailer, last, pg_temp.typed('id int, nm text', E'id,nm\n1,x\n,\n\n2,y\n' || last,
                                    jsonb_build_object('trailer', trailer))
FROM (VALUES
    ('TRAILER,{rows}', 'TRAILER,2'), ('TRAILER,{rows}', 'TRAILER,0002,,'), ('TRAILER,{rows}', 'TRAILER,   2'),
    ('TRAILER,{rows}', 'TRAILER,3'), ('TRAILER,{rows}', 'TRAILER,21'), ('TRAILER,{rows}', 'TRAILER,'),
    ('TRAILER,{rows}', 'TRAILER,2,x'), ('TRAILER,{rows}', ''), ('TRAILER,{rows}', '3,"cut'),
    ('T*|{rows}|*', 'T|2024|2|9.50'), ('*{rows}*', 'rows: 2.'), ('*{rows}*', 'rows: 12.'),
    ('EOF', 'EOF'), ('"*', '"open'), ('é{rows}', 'é2')
) AS v(trailer, last);

SELECT options, pg_temp.typed('id int, nm text', pg_temp.bytes(data), options::jsonb) FROM (VALUES
    ('{"trailer": "T{rows}"}', 'id,nm\nT0\r\n\r\n'),
    ('{"trailer": "T{rows}"}', 'id,nm\n'),
    ('{"trailer": "T{rows}"}', ''),
    ('{"trailer": "T{rows}", "dialect": "bcp"}', '1\tx\ny\r\n2\tz\r\nT2\r\n'),
    ('{"trailer": "T{rows}", "dialect": "bcp", "delimiter": "|", "row_terminator": "&|\\n"}', '1|a&|\nT1&|\n'),
    ('{"trailer": "T\t{rows}", "dialect": "bcp", "skip_footer": 1}', '1\tx\nend\nT\t1\n'),
    ('{"trailer": "T{rows}", "skip_footer": 1}', 'id,nm\n1,x\nTotal,1\nT1'),
    ('{"trailer": "T{rows}", "on_error": "ignore"}', 'id,nm\n1,x\nbad\n3,"z\nT3'),
    ('{"trailer": "T{rows}", "on_error": "ignore"}', 'id,nm\n1,x\n2,y'),
    ('{"trailer": "T{rows}", "max_rows": 1}', 'id,nm\n1,x\n2,y\nT2'),
    ('{"trailer": "T{rows}", "max_rows": 1}', 'id,nm\n1,x\n2,y\nT1'),
    ('{"trailer": ""}', ''),
    ('{"expect_rows": 2}', 'id,nm\n1,x\n2,y'),
    ('{"expect_rows": 2, "source_name": "v1.csv"}', 'id,nm\n1,x'),
    ('{"expect_rows": 0}', 'id,nm\n1,x'),
    ('{"expect_rows": 1}', ''),
    ('{"expect_rows": 3, "max_rows": 1}', 'id,nm\n1,x\n2,"y\n3,z'),
    ('{"source_name": "v1.csv"}', 'id,nm\nx,y')
) AS v(options, data);

-- Every reader checks them, and a load that fails leaves nothing.
CREATE TEMP TABLE item (id int, nm text);
SELECT * FROM parse_csv(E'a\nb\nT1', options => '{"trailer": "T{rows}", "source_name": "v1.csv"}');
SELECT * FROM check_csv(NULL::item, E'id,nm\n1,x', '{"trailer": "T{rows}"}');
SELECT * FROM load_csv('item', E'id,nm\n1,x', '{"expect_rows": 2}');
SELECT count(*) FROM item;
SELECT * FROM load_csv('item', E'id,nm\n1,x\nTotal,1', '{"skip_footer": 1}');

-- Wherever a file is cut, the trailer shows it.
SELECT count(*) FILTER (WHERE outcome LIKE '(1,%') AS accepted, count(*) AS cuts
FROM CAST(E'id,nm\n' || repeat(E'1,"T1\nT2"\n', 12) || 'T12' AS text) AS whole,
     generate_series(0, length(whole) - 1) AS n,
     pg_temp.typed('id int, nm text', left(whole, n), '{"trailer": "T{rows}"}') AS outcome;
SELECT count(*)
FROM parse_csv(repeat(E'1,x\n', 100000) || 'T100000', options => '{"trailer": "T{rows}"}');
