-- The WITH list of BULK INSERT, read and translated to the options of load_csv.

-- Returns {"KEYWORD": value}, where a keyword without a value is true.
CREATE FUNCTION csvparse_internal.parse_with_list(with_list text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    string CONSTANT text := $re$'(?:[^']|'')*'$re$;
    -- Strings are matched too, so that a comment mark inside one stays.
    uncommented text := regexp_replace(
        with_list, format($re$(%s)|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/$re$, string),
        $re$\1 $re$, 'g');
    rest text := coalesce(
        substring(uncommented FROM $re$(?i)^\s*(?:with\s*)?\((.*)\)[\s;]*\Z$re$), uncommented);
    item text[];
    keyword text;
    items jsonb := '{}'::jsonb;
BEGIN
    WHILE rest !~ $re$^[\s,]*\Z$re$ LOOP
        item := regexp_match(rest, format($re$(?x) ^ [\s,]*
            (\w+)\M \s*                             # 1: the keyword
            (?: = \s* (?: [Nn]?(%s) | (\w+)\M )     # 2: a string, or 3: a number or word
              | (\( [^)]* \)) )?                    # or 4: the columns of ORDER
            (.*)                                    # 5: the rest
        $re$, string));
        IF item IS NULL THEN
            RAISE syntax_error USING
                MESSAGE = format('syntax error in the WITH list at or near "%s"',
                                 left(trim(rest, E' ,\t\r\n'), 30)),
                HINT = 'Write options as KEYWORD, KEYWORD = number or KEYWORD = ''text''.';
        END IF;

        keyword := upper(item[1] COLLATE "C");
        IF items ? keyword THEN
            RAISE syntax_error USING
                MESSAGE = format('%s is given twice in the WITH list', keyword),
                HINT = 'Remove one.';
        END IF;
        items := items || jsonb_build_object(keyword, CASE
            WHEN item[2] IS NOT NULL
                THEN to_jsonb(replace(substr(item[2], 2, length(item[2]) - 2), '''''', ''''))
            WHEN item[3] ~ '^[0-9]+$' THEN to_jsonb(item[3]::numeric)
            WHEN lower(item[3]) IN ('true', 'false') THEN to_jsonb(item[3]::boolean)
            ELSE coalesce(to_jsonb(coalesce(item[3], item[4])), 'true') END);
        rest := item[5];
    END LOOP;
    RETURN items;
END
$$;

-- Every keyword that T-SQL has, and what follows it. One that cannot work has a hint instead.
CREATE FUNCTION csvparse_internal.with_keywords()
RETURNS TABLE (keyword text, takes text, refusal text)
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT unnest('{CHECK_CONSTRAINTS, FIRE_TRIGGERS, KEEPIDENTITY, KEEPNULLS, TABLOCK}'::text[]),
           'no value', NULL
    UNION ALL
    SELECT unnest('{BATCHSIZE, FIRSTROW, KILOBYTES_PER_BATCH, LASTROW, MAXERRORS,
                    ROWS_PER_BATCH}'::text[]),
           'a whole number', NULL
    UNION ALL
    SELECT unnest('{CODEPAGE, DATAFILETYPE, ERRORFILE, FIELDQUOTE, FIELDTERMINATOR, FORMAT,
                    ORDER, ROWTERMINATOR}'::text[]),
           'a value', NULL
    UNION ALL
    SELECT unnest('{FORMATFILE, FORMATFILE_DATA_SOURCE}'::text[]), NULL,
           'Give FIELDTERMINATOR and ROWTERMINATOR, and name the file''s fields '
           'with COLUMNS = ''["a", null, "b"]''.'
    UNION ALL
    SELECT unnest('{DATA_SOURCE, ERRORFILE_DATA_SOURCE}'::text[]), NULL,
           'Pass the file''s bytes as bytea, or the path of a copy on the server.'
$$;

CREATE FUNCTION csvparse_internal.refuse_with_item(item text, hint text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RAISE feature_not_supported USING
        MESSAGE = format('bulk_insert does not support %s', item), HINT = hint;
END
$$;

-- Checks T-SQL's keywords. Returns the others as options of load_csv, which its errors may ask for.
CREATE FUNCTION csvparse_internal.check_with_items(items jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    item record;
    meant text;
    others jsonb := '{}'::jsonb;
BEGIN
    FOR item IN
        SELECT * FROM jsonb_each(items) LEFT JOIN csvparse_internal.with_keywords() ON keyword = key
    LOOP
        IF item.refusal IS NOT NULL THEN
            PERFORM csvparse_internal.refuse_with_item(item.key, item.refusal);
        ELSIF NOT (CASE item.takes
                       WHEN 'no value' THEN item.value = 'true'
                       WHEN 'a whole number' THEN item.value #>> '{}' ~ '^[0-9]{1,18}$'
                       WHEN 'a value' THEN jsonb_typeof(item.value) <> 'boolean' END) THEN
            PERFORM csvparse_internal.reject_option(item.key, format('It takes %s.', item.takes));
        ELSIF item.keyword IS NULL THEN
            meant := csvparse_internal.near_miss(
                item.key, ARRAY(SELECT keyword FROM csvparse_internal.with_keywords()));
            IF meant IS NOT NULL THEN
                PERFORM csvparse_internal.refuse_with_item(
                    item.key, format('Perhaps you meant %s.', meant));
            END IF;
            others := others || jsonb_build_object(
                lower(item.key COLLATE "C"),
                CASE WHEN item.key IN ('COLUMNS', 'NULL') AND item.value #>> '{}' ~ '^[[{]'
                     THEN (item.value #>> '{}')::jsonb ELSE item.value END);
        END IF;
    END LOOP;
    RETURN others;
END
$$;

CREATE FUNCTION csvparse_internal.with_encoding(items jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    file_type text := lower(items ->> 'DATAFILETYPE');
    page text := upper(items ->> 'CODEPAGE');
BEGIN
    IF file_type IN ('native', 'widenative') THEN
        PERFORM csvparse_internal.refuse_with_item(
            'native data files', 'Export with bcp -c or bcp -w.');
    ELSIF file_type NOT IN ('char', 'widechar') THEN
        PERFORM csvparse_internal.reject_option(
            'DATAFILETYPE', 'It takes ''char'' or ''widechar''.');
    ELSIF file_type = 'widechar' THEN
        RETURN 'UTF-16';
    ELSIF page = 'OEM' THEN
        PERFORM csvparse_internal.refuse_with_item(
            'CODEPAGE = ''OEM''',
            'It depends on the Windows machine. Give its number, such as ''437'' or ''850''.');
    ELSIF page !~ '^(ACP|RAW|[0-9]{3,5})$' THEN
        PERFORM csvparse_internal.reject_option(
            'CODEPAGE', 'It takes ''ACP'', ''RAW'' or the number of a code page.');
    END IF;

    RETURN CASE
        WHEN page = 'ACP' THEN 'windows-1252'
        WHEN page IN ('RAW', '65001') THEN 'UTF-8'
        WHEN page BETWEEN '28591' AND '28605' THEN 'ISO-8859-' || page::int - 28590
        ELSE coalesce('{"1200": "UTF-16LE", "1201": "UTF-16BE", "20127": "ASCII", "20866": "KOI8-R",
                        "21866": "KOI8-U", "51932": "EUC-JP", "54936": "GB18030"}'::jsonb ->> page,
                      'CP' || page)
    END;
END
$$;

-- In a UTF-16 file a hexadecimal terminator spells bytes, whereas load_csv takes characters.
CREATE FUNCTION csvparse_internal.with_terminator(items jsonb, keyword text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT CASE WHEN items ->> 'DATAFILETYPE' ILIKE 'widechar'
                     AND terminator ~* '^0x([0-7][0-9a-f]00)+$'
                THEN '0x' || regexp_replace(substr(terminator, 3), '(..)00', $re$\1$re$, 'g')
                ELSE terminator END
    FROM jsonb_extract_path_text(items, keyword) AS terminator
$$;

CREATE FUNCTION csvparse_internal.with_format(items jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF items ->> 'FORMAT' ILIKE 'CSV' THEN
        RETURN jsonb_build_object(
            'header', false, 'binary', 'hex', 'delimiter', ',', 'quote', items ->> 'FIELDQUOTE');
    ELSIF items ? 'FORMAT' THEN
        PERFORM csvparse_internal.reject_option('FORMAT', 'It takes ''CSV''.');
    ELSIF items ? 'FIELDQUOTE' THEN
        PERFORM csvparse_internal.reject_option(
            'FIELDQUOTE',
            'Add FORMAT = ''CSV'' if fields are quoted, or remove it if quotes are data.');
    END IF;
    RETURN jsonb_build_object('dialect', 'bcp');
END
$$;

CREATE FUNCTION csvparse_internal.with_rows(items jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    first_row bigint := greatest((items ->> 'FIRSTROW')::bigint, 1);
    last_row bigint := nullif((items ->> 'LASTROW')::bigint, 0);
BEGIN
    IF last_row < first_row THEN
        PERFORM csvparse_internal.reject_option('LASTROW', 'It must not be less than FIRSTROW.');
    END IF;
    RETURN jsonb_build_object(
        'skip_rows', nullif(first_row - 1, 0), 'max_rows', last_row - first_row + 1);
END
$$;

-- A pasted ERRORFILE is a path, and 'D:\logs\orders.err' then names the table orders_err.
CREATE FUNCTION csvparse_internal.with_rejects(items jsonb) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT jsonb_build_object(
               'reject_limit', coalesce((items ->> 'MAXERRORS')::bigint, 0),
               'reject_table', coalesce(lower(regexp_replace(file_name, $re$\W$re$, '_', 'g')),
                                        items ->> 'ERRORFILE'))
    FROM substring(items ->> 'ERRORFILE' FROM $re$[/\\]([^/\\]+)\Z$re$) AS file_name
    WHERE items ? 'ERRORFILE' OR (items ->> 'MAXERRORS')::bigint > 0
$$;

CREATE FUNCTION csvparse_internal.translate_with_list(items jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    own_options jsonb := csvparse_internal.check_with_items(items);
BEGIN
    RETURN jsonb_strip_nulls(csvparse_internal.with_format(items)
                             || csvparse_internal.with_rows(items)
                             || coalesce(csvparse_internal.with_rejects(items), '{}'))
           || jsonb_strip_nulls(jsonb_build_object(
                  'encoding', csvparse_internal.with_encoding(items),
                  'delimiter', csvparse_internal.with_terminator(items, 'FIELDTERMINATOR'),
                  'row_terminator', csvparse_internal.with_terminator(items, 'ROWTERMINATOR'),
                  'decimal_separator', '.',
                  'keep_nulls', items ? 'KEEPNULLS',
                  'keep_identity', items ? 'KEEPIDENTITY'))
           || own_options;
END
$$;
