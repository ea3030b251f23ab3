\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
\pset null (null)
CREATE SCHEMA bulk_insert_options;
SET search_path = bulk_insert_options, public;
SET client_min_messages = warning;

CREATE TABLE pair (n int, word text DEFAULT 'none');
CREATE FUNCTION loaded(data bytea, with_list text) RETURNS SETOF pair LANGUAGE plpgsql AS $$
BEGIN
    CALL bulk_insert('pair', data, with_list);
    RETURN QUERY DELETE FROM pair RETURNING *;
END
$$;

-- The list may come bare or with its keyword and parentheses. Commas are optional, as in T-SQL.
SELECT loaded('1\011', list) FROM unnest(ARRAY['', NULL, 'keepnulls KeepIdentity', '(KEEPNULLS)']) AS list;
SELECT loaded('1--a/*''),\0122--b/*''),\012', $$
    WITH ( -- the vendor's file
        FIELDTERMINATOR = N'--', /* not a /* nested */ string: ' */ ROWTERMINATOR='/*''),\n'
        , TABLOCK, BATCHSIZE = 5000, ORDER ([Id] ASC, name DESC), ROWS_PER_BATCH = 10, KILOBYTES_PER_BATCH = 64
        , CHECK_CONSTRAINTS, FIRE_TRIGGERS
    );
$$);
SELECT loaded('1;''a;b''', $$(FORMAT = 'csv', FIELDQUOTE = '''', FIELDTERMINATOR = ';')$$);

-- One byte under each code page.
SELECT page, to_hex(ascii(word))
FROM unnest(ARRAY['''acp''', '''850''', '1251', '28591', '28605', '20866']) AS page, loaded('1\011\244', 'CODEPAGE = ' || page);
SELECT page, to_hex(ascii(word))
FROM unnest(ARRAY['''RAW''', '65001']) AS page, loaded('1\011\303\251', 'CODEPAGE = ' || page);
SELECT loaded('\xfffe31007c0061000a00',
              $$CODEPAGE = 'ACP', DATAFILETYPE = 'WideChar', FIELDTERMINATOR = '0x7C00', ROWTERMINATOR = '0x0a'$$);

-- Rows and rejects.
SELECT loaded('1\011a\0122\011b', 'FIRSTROW = 1, LASTROW = 0, MAXERRORS = 0');
SELECT loaded('x\011a\0122\011b', $$ERRORFILE = 'D:\logs\2024 Orders.err', MAXERRORS = 10$$);
SELECT line FROM "2024_orders_err";
SELECT loaded('x\011a\0122\011b', $$ERRORFILE = 'bulk_insert_options.rejects', MAXERRORS = 1$$);
SELECT line FROM rejects;

-- Options of load_csv can be mixed in, and win.
SELECT loaded(' a , x, 1\012end', $$FORMAT = 'CSV', TRIM, HEADER = false, SKIP_FOOTER = 1, COLUMNS = '["word", null, "n"]'$$);
SELECT loaded('1\011', 'KEEP_NULLS = true');

-- What cannot be honoured.
SELECT loaded('', $$DATA_SOURCE = 'blobs'$$);
\echo :LAST_ERROR_SQLSTATE
SELECT loaded('', $$DATAFILETYPE = 'widenative'$$);
SELECT loaded('', $$CODEPAGE = 'OEM'$$);

-- Mistakes.
SELECT loaded('', $$FIELDTERMINATER = ','$$);
SELECT loaded('', $$BATCH_SIZE = 10$$);
SELECT loaded('', $$FIELDTERMINATOR = ', TABLOCK$$);
\echo :LAST_ERROR_SQLSTATE
SELECT loaded('', 'FIRSTROW = -1');
SELECT loaded('', 'WITH (TABLOCK');
SELECT loaded('', '(TABLOCK); DROP TABLE pair');
SELECT loaded('', 'FIRSTROW = 2, firstrow = 3');
SELECT loaded('', 'FIRSTROW = two');
SELECT loaded('', 'FIRSTROW = 5, LASTROW = 4');
SELECT loaded('', 'KEEPNULLS = 0');
SELECT loaded('', 'FIELDTERMINATOR');
SELECT loaded('', $$FIELDQUOTE = '"'$$);
SELECT loaded('', $$FORMAT = 'PARQUET'$$);
SELECT loaded('', $$DATAFILETYPE = 'text'$$);
SELECT loaded('', $$CODEPAGE = 'latin'$$);
SELECT loaded(NULL, '');

DROP SCHEMA bulk_insert_options CASCADE;
