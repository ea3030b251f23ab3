\set SHOW_CONTEXT never
\pset null (null)
CREATE SCHEMA bulk_insert;
SET search_path = bulk_insert, public;

CREATE TABLE order_line (
    id int GENERATED ALWAYS AS IDENTITY, note text DEFAULT 'none', code text NOT NULL, photo bytea);
CREATE FUNCTION taken() RETURNS SETOF order_line LANGUAGE sql AS 'DELETE FROM order_line RETURNING *';

-- With no list: tabs, no quoting, new identity values, and defaults for empty fields.
CALL bulk_insert('[dbo].[OrderLine]', '70\011"a\015\012b"\011x\011CAFE\015\01271\011\011\011\015\012'::bytea);
SELECT id, to_json(note) AS note, code, photo FROM taken();
CALL bulk_insert('order_line', '70\011\011x\011\01271\011\000\011y\011\012'::bytea, 'KEEPIDENTITY, KEEPNULLS');
INSERT INTO order_line (code) VALUES ('next');
SELECT * FROM taken();

-- A path, with a header and quotes.
SELECT current_setting('data_directory') || '/bulk_insert.csv' AS path \gset
COPY (VALUES (1, 'a,"b"', 'x', '00FF'), (2, '', 'y', NULL)) TO :'path' (FORMAT csv, HEADER);
CALL bulk_insert(current_database() || '..order_line', :'path', $$WITH (FORMAT = 'CSV', FIRSTROW = 2, KEEPIDENTITY);$$);
SELECT * FROM taken();

-- Encodings and terminators.
CREATE TABLE pair (n int, word text CHECK (word <> 'bad'));
CALL bulk_insert('pair', '1+|it\222s&|\015\012'::bytea, $$CODEPAGE = 'ACP', FIELDTERMINATOR = '+|', ROWTERMINATOR = '&|\n'$$);
CALL bulk_insert('pair', '2;\202\012'::bytea, $$CODEPAGE = '850', FIELDTERMINATOR = ';', ROWTERMINATOR = '0x0a'$$);
CALL bulk_insert('pair', '\xfffe33000900ac200d000a00'::bytea,
                 $$CODEPAGE = 'ACP', DATAFILETYPE = 'widechar', ROWTERMINATOR = '0x0D000A00'$$);
CALL bulk_insert('pair', '4\011\303\251'::bytea);
DELETE FROM pair RETURNING n, ascii(substring(word FROM '[^a-z]')) AS code_point;
CALL bulk_insert('pair', '1\011it\222s'::bytea);

-- FIRSTROW and LASTROW. Title lines count as rows, so no data is skipped along with them.
CREATE FUNCTION file(lines text) RETURNS bytea LANGUAGE sql RETURN convert_to(translate(lines, '/ ', E'\n\t'), 'UTF8');
CALL bulk_insert('pair', file('1 a/2 b/3 c/4 d/5 e'), 'FIRSTROW = 3, LASTROW = 4');
CALL bulk_insert('pair', file('Report//n word/6 f'), 'FIRSTROW = 4');
CALL bulk_insert('pair', file('"Report/n,word/7,g'), $$FORMAT = 'CSV', FIRSTROW = 3$$);
DELETE FROM pair RETURNING n;

-- A quoted row counts once, however many lines it has. Without quotes that can't be told.
CALL bulk_insert('pair', file('"Order/Id",word/1,a'), $$FORMAT = 'CSV', FIRSTROW = 2$$);
CALL bulk_insert('pair', file('1,"two/lines"/2,b/3,"c/c"/4,d'), $$FORMAT = 'CSV', FIRSTROW = 3, LASTROW = 3$$);
DELETE FROM pair RETURNING n;
CREATE TABLE triple (n int, body text, word text);
CALL bulk_insert('triple', file('1 two/lines a/2 b b/3 c c'), 'FIRSTROW = 3');
CALL bulk_insert('triple', file('1 two/lines a/2 b b/3 c c'), 'SKIP_ROWS = 3');
TABLE triple;

-- A wrong terminator or file type is an error, not an empty load.
CALL bulk_insert('pair', file('n word/1 a/2 b/'), $$ROWTERMINATOR = '\r\n', FIRSTROW = 2$$);
CALL bulk_insert('pair', file('n word/1 a/2 b/'), $$DATAFILETYPE = 'widechar', FIRSTROW = 2$$);
CALL bulk_insert('pair', '\x3100090061000a00'::bytea, $$DATAFILETYPE = 'widechar'$$);
CALL bulk_insert('pair', '\x3100090061000a00'::bytea, $$CODEPAGE = 1200, ROWTERMINATOR = '0x0a00'$$);
CALL bulk_insert('pair', '\xfffe3200090062000a00'::bytea, $$DATAFILETYPE = 'char', CODEPAGE = 'ACP'$$);
DELETE FROM pair RETURNING *;

-- No error is tolerated unless MAXERRORS says so, and constraints always hold.
\set VERBOSITY terse
CALL bulk_insert('pair', file('1 a/x b'));
CALL bulk_insert('pair', file('1 bad'));
CALL bulk_insert('pair', file('1 a/x b/y c'), 'MAXERRORS = 1');
CALL bulk_insert('pair', file('1 a/x b'), $$ERRORFILE = 'rejects'$$);
CALL bulk_insert('pair', file('1 a/x b'), 'MAXERRORS = 1');
CALL bulk_insert('pair', file('2 a/x b/3 bad'), $$MAXERRORS = 10, ERRORFILE = 'C:\logs\pair.err'$$);
TABLE pair;
SELECT line, sql_error_code, to_json(raw) AS raw FROM pair_err ORDER BY line;
\set VERBOSITY default

-- As on SQL Server a point is decimal, even between semicolons.
CREATE TABLE prices (n int, price numeric);
CALL bulk_insert('prices', '1;1.234'::bytea, $$FIELDTERMINATOR = ';'$$);
TABLE prices;

-- An option that an error asks for can be added to the list.
CREATE TABLE days (day date);
CALL bulk_insert('days', '03/04/2024'::bytea);
CALL bulk_insert('days', '03/04/2024'::bytea, $$DATE_ORDER = 'mdy'$$);
SELECT day = '2024-03-04' AS is_march FROM days;
CALL bulk_insert('days', ''::bytea, 'NO_SUCH_THING');

-- With a log, the same content is loaded once. A database's name is ignored.
CALL bulk_insert('Sales.dbo.Prices', '2\0113'::bytea, $$LOG_TABLE = 'loads', SOURCE_NAME = 'monday'$$);
CALL bulk_insert('Sales.dbo.Prices', '2\0113'::bytea, $$LOG_TABLE = 'loads', SOURCE_NAME = 'tuesday'$$);
SELECT source, status, counts FROM loads ORDER BY started_at;
SELECT count(*) FROM prices WHERE n = 2;

-- Without KEEPIDENTITY only an identity column, or one that owns its sequence, gets new values.
CREATE SEQUENCE shared START 500;
CREATE TABLE numbered (borrowed int DEFAULT nextval('shared'), owned serial);
CALL bulk_insert('numbered', '700\011700'::bytea);
INSERT INTO numbered DEFAULT VALUES;
TABLE numbered;

-- Rights, and no dependence on search_path.
CREATE ROLE regress_bulk_inserter;
GRANT USAGE ON SCHEMA bulk_insert TO regress_bulk_inserter;
SET ROLE regress_bulk_inserter;
CALL bulk_insert('pair', file('4 d'));
RESET ROLE;
GRANT INSERT ON pair TO regress_bulk_inserter;
SET ROLE regress_bulk_inserter;
CALL bulk_insert('pair', 'any.csv');
SET search_path = '';
CALL public.bulk_insert('bulk_insert.pair', bulk_insert.file('2 b/3 c/4 d'), 'FIRSTROW = 3');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA bulk_insert CASCADE;
DROP ROLE regress_bulk_inserter;
