\pset null NULL
-- The header is the first line that is not blank. Nothing is trimmed. Empty is '', missing NULL.
SELECT RowNum, Col1, Col2, Col3, Col4, Col5
FROM parse_csv(E'\nid,name\n1, Ann ,\n\n2,"Lee, ""B""",x,y,z,,\n', ',', true);

CREATE TEMP TABLE staging (rownum int, c1 varchar(9), c2 text, c3 text, c4 text, c5 text);
INSERT INTO staging SELECT * FROM parse_csv(E'a||b|c\nd', '||');
TABLE staging;

SELECT (SELECT count(*) FROM parse_csv(NULL)) AS null_data,
       (SELECT count(*) FROM parse_csv('')) AS empty_data,
       (SELECT count(*) FROM parse_csv('a', ',', true)) AS header_only,
       (SELECT col2 FROM parse_csv('a,b', NULL, NULL, NULL)) AS null_arguments,
       (SELECT col2 FROM parse_csv('a,b', '')) AS empty_delimiter,
       (SELECT col2 FROM parse_csv(E'a\tb', '\t')) AS tsql_tab,
       (SELECT col2 FROM parse_csv('a,b'::bytea)) AS from_bytea;

-- What the original loses is an error here.
SELECT * FROM parse_csv(E'a\n1,2,3,4,5,6');
SELECT * FROM parse_csv('1,2,3,4,5,6', options => '{"extra_fields": "ignore"}');
SELECT * FROM parse_csv(E'a\nb,"c\nd');
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM parse_csv('a', '{"trim": true}');
SELECT * FROM parse_csv('a', ';', options => '{"delimiter": "|"}');
SELECT * FROM parse_csv('a', options => '{"header": true}');

-- Any width, with the line on which each record starts.
SELECT * FROM parse_csv_fields(E'h\n"a\nb",c\n\n1,2,3,4,5,6,7,,9', skip_header => true);
SELECT fields FROM parse_csv_fields('1,,"",-,5,6,7,8,-,', options => '{"null": ["", "-"]}');

-- Arguments may change from row to row.
SELECT col2 FROM (VALUES ('a,b', ','), ('c;d', ';'), ('e;f', ';')) AS v(csv, delimiter),
                 parse_csv(csv, delimiter);

SELECT parse_csv_json('{"csvData": "h;i\na;b\n\"c\"", "delimiter": ";", "skipHeader": true}');
SELECT parse_csv_json('{"csvData": ""}');
SELECT parse_csv_json('{"csvData": "a\nb,\"c"}');
SELECT parse_csv_json('{"delimiter": ","}');
