\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION pg_temp.options(with_list text) RETURNS jsonb LANGUAGE sql
RETURN csvparse_internal.translate_with_list(csvparse_internal.parse_with_list(with_list));

-- The list may come bare or with its keyword and parentheses. Commas are optional, as in T-SQL.
SELECT pg_temp.options('');
SELECT pg_temp.options(NULL);
SELECT pg_temp.options('keepnulls KeepIdentity');
SELECT pg_temp.options($$
    WITH ( -- the vendor's file
        FIELDTERMINATOR = N'--', /* not a comment: ' */ ROWTERMINATOR='/*''),\n'
        , TABLOCK, BATCHSIZE = 5000, ORDER ([Id] ASC, name DESC), ROWS_PER_BATCH = 10, KILOBYTES_PER_BATCH = 64
        , CHECK_CONSTRAINTS, FIRE_TRIGGERS
    );
$$);
SELECT pg_temp.options($$(FORMAT = 'csv', FIELDQUOTE = '''', FIELDTERMINATOR = ';')$$);

-- Encodings.
SELECT page, pg_temp.options('CODEPAGE = ' || page) ->> 'encoding'
FROM unnest(ARRAY['''acp''', '''RAW''', '65001', '''850''', '1251', '28591', '28605', '20866']) AS page;
SELECT pg_temp.options($$CODEPAGE = 'ACP', DATAFILETYPE = 'WideChar', FIELDTERMINATOR = '0x7C00', ROWTERMINATOR = '0x0a'$$);

-- Rows and rejects.
SELECT pg_temp.options('FIRSTROW = 3, LASTROW = 10, MAXERRORS = 5');
SELECT pg_temp.options('FIRSTROW = 1, LASTROW = 0, MAXERRORS = 0');
SELECT pg_temp.options($$ERRORFILE = 'D:\logs\Orders.err', MAXERRORS = 10$$);
SELECT pg_temp.options($$ERRORFILE = 'etl.rejects'$$);

-- Options of load_csv can be mixed in.
SELECT pg_temp.options($$DATE_ORDER = 'dmy', TRIM, HEADER = false, SKIP_FOOTER = 1, COLUMNS = '["a", null]'$$);

-- What cannot be honoured.
SELECT pg_temp.options($$FORMATFILE = 'orders.fmt'$$);
\echo :LAST_ERROR_SQLSTATE
SELECT pg_temp.options($$DATA_SOURCE = 'blobs'$$);
SELECT pg_temp.options($$DATAFILETYPE = 'widenative'$$);
SELECT pg_temp.options($$CODEPAGE = 'OEM'$$);

-- Mistakes.
SELECT pg_temp.options($$FIELDTERMINATER = ','$$);
SELECT pg_temp.options($$FIELDTERMINATOR = ', TABLOCK$$);
\echo :LAST_ERROR_SQLSTATE
SELECT pg_temp.options('FIRSTROW = -1');
SELECT pg_temp.options('FIRSTROW = 2, firstrow = 3');
SELECT pg_temp.options('FIRSTROW = two');
SELECT pg_temp.options('FIRSTROW = 5, LASTROW = 4');
SELECT pg_temp.options('KEEPNULLS = 0');
SELECT pg_temp.options('FIELDTERMINATOR');
SELECT pg_temp.options($$FIELDQUOTE = '"'$$);
SELECT pg_temp.options($$FORMAT = 'PARQUET'$$);
SELECT pg_temp.options($$DATAFILETYPE = 'text'$$);
SELECT pg_temp.options($$CODEPAGE = 'latin'$$);
