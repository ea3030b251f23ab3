\i test/reading.sql
CREATE TEMP TABLE files AS SELECT about, pg_temp.bytes(data) AS data FROM (VALUES
    ('types', 'ID,zip,Big Number,price,ok,day,seenAt,stamp,at,key,blank\n'
        '1,00731,1,1,true,2024-03-04,2024-03-04,2024-03-04 10:00:00Z,10:00:00,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,\n'
        '2,10115,3000000000,2.50,FALSE,4 Mar 2024,2024-03-04 10:00,2024-03-04,,,'),
    ('codes', 'phone,part,version,hex,week\n+4930123,12E3,1.2.10,0x1F,2024-001'),
    ('German', 'Bericht;;\n\nDatum;Betrag;Name\n04.03.2024;1.234,5;a,b\n05.03.2024;2;c'),
    ('day first', 'd\tn\n03/04/2024\t1\n31/01/2024\t2'),
    ('ambiguous', 'd;n\n03/04/2024;1,234\n01/01/2024;2,500'),
    ('points in semicolons', 'a;b\n1.234;1.5'),
    ('no header', '1|x\n2|y'),
    ('NULL words', 'a,b,country,n\n1,NULL,NA,NA\nNULL,x,DE,2'),
    ('awkward names', 'a,A,,%,select,xmin,\n1,2,3,4,5,6,'),
    ('spaced', 'a, b\n1, "x, y"'),
    ('one column', 'name\nAnn\nBo'),
    ('sqlcmd', 'id   nm \n---- ---\n   1 x  \nNULL y  \n\n(2 rows affected)')
) AS v(about, data);

SELECT about, options, column_definitions FROM files, sniff_csv(data);

-- Every proposal reads its file.
SET client_min_messages = warning;
SELECT about, pg_temp.typed(column_definitions, data, options) FROM files, sniff_csv(data);

-- Options that are given stand, and an encoding is never guessed.
SELECT * FROM sniff_csv(E'2023,2024\n03/04/2024,1', '{"header": true, "date_order": "mdy"}');
SELECT * FROM sniff_csv(pg_temp.bytes('a\nit\222s'));
SELECT * FROM sniff_csv('');
SELECT * FROM sniff_csv('a', '{"line_column": "line"}');
SELECT * FROM sniff_csv(pg_temp.bytes('\377\376a\000;\000b\000\n\0001\000;\000x\000'), '{"encoding": "UTF-16"}');
SELECT * FROM sniff_csv(E'a,b\n1,2\n3,4\nx,y', '{"max_rows": 2}');
SELECT * FROM sniff_csv(E'a,b\n1,2\nx,y,z\n3,4', '{"on_error": "ignore"}');
SELECT * FROM sniff_csv(E'a,b\n1,2\n3\n4,5', '{"missing_fields": "error"}');
SELECT * FROM sniff_csv(E'a,b\n1,2\nTRAILER,1', '{"trailer": "TRAILER,{rows}"}');
SELECT * FROM sniff_csv(E'1\ta\t5\n2\tb\nc\t6\n3\td\t7\n4\te\t8\n', '{"dialect": "bcp"}');
SELECT * FROM sniff_csv('/data/orders.csv');

-- What comes long after the sample still counts.
CREATE TEMP TABLE long AS SELECT E'id,name\n' || repeat(E'1,"bolt, hex"\n', 700000) AS data;
SELECT options, column_definitions
FROM long, unnest(ARRAY['2.5,nut', '2', '2,nut,red', E'# a note\n2,nut']) AS last, sniff_csv(data || last);
SELECT options FROM long, sniff_csv(data || '2,"a "big" one"');

-- A stray quote is still found after the records that are looked at closely.
SELECT options FROM long, sniff_csv(left(data, 8 + 14 * 5000) || '2,"a "big" one"');
SELECT options FROM sniff_csv(E'id\ttitle\n' || repeat(E'1\tbolt\n', 5000) || E'2\t"Swing it" again');

-- A record may be longer than the sample.
SELECT options, column_definitions
FROM unnest(ARRAY[E'id;doc\n1;"', E'id;doc\n1;x\n2;"']) AS first,
     sniff_csv(first || repeat(E'a,b\n', 2500000) || E'"\n3;y');
