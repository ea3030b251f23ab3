-- Damaged scripts and expressions get an ordinary error, and no value ever becomes SQL.
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA bulk_scripts_fuzz;
SET search_path = bulk_scripts_fuzz, public;
SET client_min_messages = error;
SELECT coalesce(current_setting('fuzz.inputs', true), '300') AS inputs,
       setseed(coalesce(current_setting('fuzz.seed', true), '0.25')::float8) \gset

CREATE TABLE t (note text);
CREATE TABLE sink (note text);
CREATE TABLE seeds (parser text, seed text);
INSERT INTO seeds VALUES
    ('script', $$USE [d b] GO SET NOCOUNT ON; PRINT (N'a''' + 'b') /* x /* y */ */ TRUNCATE TABLE d..[t] -- é$$),
    ('script', $$BULK INSERT "dbo".t FROM '$(p)c:\f' WITH (FIRSTROW = 2, ORDER (a ASC), FORMATFILE = 'f');$$),
    ('list', $$WITH (DATAFILETYPE = 'widechar', FIELDTERMINATOR = '0x7C00', ROWTERMINATOR = '0x0D000A00', LASTROW = 9)$$),
    ('list', $$FORMAT = 'CSV' FIELDQUOTE = '"', CODEPAGE = 28591, ERRORFILE = 'c:\é.err', COLUMNS = '["note"]', TRIM$$),
    ('pre-copy', $$IF OBJECT_ID(N'[@{item().a}]', 'U') IS NOT NULL BEGIN DELETE t WHERE note = '@{item().a}' END ELSE DROP TABLE IF EXISTS @{item().a}, x$$),
    ('pre-copy', $$IF NOT (EXISTS (SELECT * FROM sys.tables t JOIN sys.schemas s ON (t.schema_id = s.schema_id) WHERE t.name IN ('t'))) TRUNCATE TABLE [t]; SELECT "@{item().a}", -@{item().b[0]} FROM t$$),
    ('expression', $$@concat('it''s', item()?.b[variables('n')], item()['a'], -1.5, null, utcnow('yyyy-MM-dd'))$$),
    ('expression', $$@@ é @{item().a} @@{x} @{concat('}', pipeline()?.x)}$$);

CREATE FUNCTION random_text(pieces int) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(tokens[1 + floor(random() * cardinality(tokens))], ''), '')
    FROM string_to_array(E'''|"|[|]|(|)|.|,|;|--|/*|*/|\n| |\\|$q$|@{|}|@|?|=|0|-1|é|t|N|E|END| OR true|;DELETE FROM t;', '|') AS tokens,
         generate_series(1, pieces)
$$;

-- Up to three times, a part is replaced by noise, and perhaps by another part.
CREATE FUNCTION damaged(input text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 0 .. random() * 2 LOOP
        input := overlay(input PLACING random_text((random() * 2)::int) || substr(input, 1 + (random() * length(input))::int, (random() ^ 4 * 30)::int)
                         FROM 1 + (random() * length(input))::int FOR (random() ^ 4 * 30)::int);
    END LOOP;
    RETURN input;
END
$$;

-- The rows that are left, or the class of the error. An internal error is not caught.
CREATE FUNCTION outcome(parser text, input text, value text = 't') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    context jsonb := jsonb_build_object('item', jsonb_build_object('a', value, 'b', '{1, 2}'::int[]), 'variables', '{"n": 1}'::jsonb, 'pipeline', NULL);
BEGIN
    INSERT INTO t VALUES ('the canary'), (value);
    CASE parser
        WHEN 'script' THEN CALL run_bulk_insert(input, 'pg_snapshots');
        WHEN 'list' THEN CALL bulk_insert('t', '\xfffe6100'::bytea, input);
        WHEN 'pre-copy' THEN CALL copy_activity(jsonb_build_object('preCopyScript', input), 't', '{"table": "sink"}', context);
        WHEN 'expression' THEN CALL copy_activity(jsonb_build_object('sqlWriterTableType', input), 't', NULL, context);
    END CASE;
    RAISE SQLSTATE 'UNDO0' USING MESSAGE = ARRAY(SELECT note FROM t ORDER BY note = value)::text;
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN SQLERRM;
    WHEN internal_error THEN RAISE 'internal error on %: %', input, SQLERRM;
    WHEN OTHERS THEN RETURN left(SQLSTATE, 2);
END
$$;

SELECT parser, count(DISTINCT outcome(parser, damaged(seed))) > 1 AS has_several_outcomes
FROM seeds, generate_series(1, :inputs) GROUP BY parser ORDER BY parser;

-- In a string, a value picks just its own row. Anywhere else it may fail, but leaves the other row alone.
CREATE TABLE values AS SELECT random_text(1 + n % 6) AS value FROM generate_series(1, :inputs) AS n;
SELECT DISTINCT outcome('pre-copy', $$DELETE FROM t WHERE note = '@{item().a}'$$, value) FROM values;
SELECT script, value
FROM values, unnest(ARRAY[
    'DELETE FROM t WHERE false AND 1-@{item().a}-1 = 0', 'DELETE FROM t WHERE false AND "@{item().a}" IS NULL',
    'SELECT ARRAY[@{item().a}] /* @{item().a} */ -- @{item().a}', 'DROP TABLE IF EXISTS [absent@{item().a}]',
    $$IF OBJECT_ID('absent@{item().a}') IS NOT NULL DELETE FROM t$$, $$SELECT E'@{item().a}', $q$@{item().a}$q$ $$]) AS script
WHERE outcome('pre-copy', script, value) !~ '^(..|\{"the canary",.*)$';

DROP SCHEMA bulk_scripts_fuzz CASCADE;
