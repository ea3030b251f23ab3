-- The target "readers": a file goes through every reader and the loader, which must agree.
-- An input is six bytes and then the file. Each of the six may be the key of an option, N for the
-- narrow table, or L for a format file, which then comes before the file, up to a Ctrl-A.
CREATE EXTENSION csvparse;

CREATE UNLOGGED TABLE wide (id int, name varchar(20), amount numeric(8, 2), day date, data bytea);
CREATE UNLOGGED TABLE narrow (name text);
SELECT load_csv('narrow', 'name', '{"reject_table": "rejects"}');

CREATE TABLE choices (key "char" PRIMARY KEY, option jsonb);
INSERT INTO choices VALUES
    ('b', '{"dialect": "bcp"}'), ('s', '{"dialect": "sqlcmd"}'),
    (',', '{"delimiter": ","}'), (';', '{"delimiter": ";"}'), ('+', '{"delimiter": "+|"}'),
    ('_', '{"delimiter": " "}'), ('0', '{"delimiter": "\\0"}'), ('d', '{"delimiter": "§"}'),
    ('&', '{"row_terminator": "&|\\n"}'), ('|', '{"row_terminator": "|"}'),
    ('r', '{"row_terminator": "\\r\\n"}'),
    ('q', '{"quote": ""}'), ('''', '{"quote": "''"}'), ('\', '{"escape": "\\"}'),
    ('w', '{"encoding": "UTF-16"}'), ('l', '{"encoding": "windows-1252"}'),
    ('j', '{"encoding": "CP932"}'), ('7', '{"encoding": "UTF-7"}'),
    ('1', '{"skip_rows": 1}'), ('f', '{"skip_footer": 1}'), ('F', '{"skip_footer": 3}'),
    ('2', '{"max_rows": 2}'), ('#', '{"comment": "#"}'), ('n', '{"null": ["NULL", "0", ""]}'),
    ('t', '{"trim": true}'), ('x', '{"extra_fields": "ignore"}'), ('k', '{"stray_quotes": "keep"}'),
    ('z', '{"nul_bytes": "strip"}'),
    ('i', '{"on_error": "ignore"}'), ('3', '{"reject_limit": 3}'), ('%', '{"reject_limit": "50%"}'),
    ('h', '{"header": false}'), ('H', '{"header": "skip"}'), ('T', '{"header": true}'),
    ('c', '{"columns": ["name", null, "id"]}'), ('C', '{"columns": {"": null, "a": "name"}}'),
    ('p', '{"missing_fields": "pad"}'), ('m', '{"missing_columns": "pad"}'),
    ('o', '{"date_order": "dmy"}'), ('D', '{"date_format": "DD Mon YY"}'),
    ('.', '{"decimal_separator": ",", "thousands_separator": "."}'),
    ('$', '{"currency_symbol": "$"}'), ('6', '{"binary": "base64"}'),
    ('X', '{"dialect": "excel"}'), ('W', '{"widths": [2, 4, 1]}'), ('E', '{"row_terminator": ""}'),
    ('R', '{"trailer": "*T{rows}*"}'), ('4', '{"expect_rows": 2}'), ('M', '{"member": "a*"}');

-- The rows that one way of reading gives, or its error. An internal error is not caught.
CREATE FUNCTION outcome(way text, row_type anyelement, file bytea, options jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    CASE way
    WHEN 'fields' THEN
        SELECT string_agg(r::text, '') INTO result FROM parse_csv_fields(file, NULL, false, options) AS r;
    WHEN 'sniff' THEN
        SELECT r::text INTO result FROM sniff_csv(file, options) AS r;
    WHEN 'function' THEN
        SELECT string_agg(r::text, '') INTO result FROM parse_csv_as(row_type, file, options) AS r;
    WHEN 'load' THEN
        PERFORM load_csv(pg_typeof(row_type)::text::regclass, file, options);
        SELECT string_agg(r, '') INTO result
        FROM (SELECT wide::text FROM wide UNION ALL SELECT narrow::text FROM narrow) AS rows(r);
    WHEN 'check' THEN
        SELECT string_agg(line || raw, '' ORDER BY line) INTO result FROM check_csv(row_type, file, options);
    WHEN 'rejects' THEN
        PERFORM load_csv(pg_typeof(row_type)::text::regclass, file, options || '{"reject_table": "rejects"}');
        SELECT string_agg(line || raw, '' ORDER BY line) INTO result FROM rejects;
    END CASE;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    IF SQLSTATE LIKE 'XX%' THEN
        RAISE;
    END IF;
    RETURN 'ERROR: ' || SQLERRM;
END
$$;

CREATE FUNCTION require_same(one text, other text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- This fails on text that is not valid.
    PERFORM convert_to(one, 'UTF8');
    IF one IS DISTINCT FROM other THEN
        RAISE E'one way gives %\nand another %', one, other;
    END IF;
END
$$;

CREATE FUNCTION compare_typed(row_type anyelement, file bytea, options jsonb)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- By default only a load refuses a name that no column takes.
    options := options || '{"extra_columns": "ignore"}';
    PERFORM require_same(outcome('function', row_type, file, options),
                         outcome('load', row_type, file, options));
    options := options - 'reject_limit';
    PERFORM require_same(outcome('check', row_type, file, options),
                         outcome('rejects', row_type, file, options));
END
$$;

CREATE FUNCTION read_every_way(input bytea) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    keys constant bytea := substr(input, 1, 6);
    file bytea := substr(input, 7);
    options jsonb;
    typed_only constant text[] := '{header, columns, missing_fields, missing_columns, date_order,
        date_format, decimal_separator, thousands_separator, currency_symbol, binary}';
    split constant int := position('\x01' IN file);
BEGIN
    SELECT coalesce(jsonb_object_agg(o.key, o.value), '{}') INTO options
    FROM choices AS c, jsonb_each(c.option) AS o
    WHERE position(charsend(c.key) IN keys) > 0;

    IF position('L' IN keys) > 0 AND split > 0 THEN
        options := options || jsonb_build_object(
            'format_file', replace(encode(substr(file, 1, split - 1), 'escape'), '\\', '\'));
        file := substr(file, split + 1);
    END IF;

    PERFORM convert_to(outcome('fields', 0, file, options - typed_only), 'UTF8');
    PERFORM convert_to(outcome('sniff', 0, file, options), 'UTF8');
    IF position('N' IN keys) > 0 THEN
        PERFORM compare_typed(NULL::narrow, file, options);
    ELSE
        PERFORM compare_typed(NULL::wide, file, options);
    END IF;

    IF pg_relation_size('wide') + pg_relation_size('narrow') + pg_relation_size('rejects') > 0 THEN
        TRUNCATE wide, narrow, rejects;
    END IF;
    RETURN true;
END
$$;

CREATE FUNCTION fuzz(target text, flags text, readers regproc = 'read_every_way') RETURNS int
AS '$libdir/csvparse', 'csvparse_fuzz' LANGUAGE c;
