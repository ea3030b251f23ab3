-- Whatever the file, sniff_csv raises an error that names an option, or its proposal loads.
\pset format unaligned
SET client_min_messages = warning;
SELECT setseed(0.12) \gset

CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text
LANGUAGE sql RETURN choices[1 + floor(random() * cardinality(choices))];

CREATE FUNCTION pg_temp.below(bound int) RETURNS int
LANGUAGE sql RETURN floor(random() * bound);

CREATE FUNCTION pg_temp.value(kind text) RETURNS text
LANGUAGE sql RETURN CASE kind
    WHEN 'integer' THEN pg_temp.below(3000)::text
    WHEN 'point' THEN pg_temp.below(500) || '.' || pg_temp.below(100)
    WHEN 'comma' THEN pg_temp.below(500) || ',' || pg_temp.below(100)
    WHEN 'date' THEN pg_temp.pick('2024-03-04', '2023-12-31 10:00', '2024-03-04T10:00:00Z')
    WHEN 'day' THEN pg_temp.pick('03/04/2024', '31/01/2024', '01/02/2023')
    WHEN 'gappy' THEN pg_temp.pick('', 'NA', 'NULL', '7', '12', '3000000000', 'unknown')
    WHEN 'word' THEN pg_temp.pick('bolt', 'nut', 'Ann Lee', 'é', 'x1', 'true', '')
    ELSE pg_temp.pick('Lee, Ann', 'a;b', 'red|blue', '5" nail', E'two\nlines', 'it''s', '# 1', 'C:\')
END;

CREATE FUNCTION pg_temp.field(value text, delimiter text, quote text, always boolean) RETURNS text
LANGUAGE sql RETURN CASE
    WHEN always OR strpos(value, delimiter) > 0 OR strpos(value, quote) > 0 OR value ~ '\n'
    THEN quote || replace(value, quote, quote || quote) || quote
    ELSE value
END;

-- A table as a program might write it. Each record has a key, from 70001 on, in some column.
CREATE FUNCTION pg_temp.table_file(OUT data text, OUT records int) LANGUAGE plpgsql AS $$
DECLARE
    delimiter text := pg_temp.pick(',', ',', ';', E'\t', '|');
    quote text := pg_temp.pick('"', '"', '"', '''');
    always boolean := random() < 0.2;
    line_end text := pg_temp.pick(E'\n', E'\n', E'\r\n', delimiter || E'\n');
    width int := 2 + pg_temp.below(5);
    is_ragged boolean := random() < 0.2;
    kinds text[] := ARRAY(
        SELECT pg_temp.pick('integer', 'point', 'comma', 'date', 'day', 'gappy', 'word', 'awkward')
        FROM generate_series(1, width + 1));
    key_column int := 1 + pg_temp.below(2);
BEGIN
    records := 1 + pg_temp.below(12);
    data := '';
    IF random() < 0.7 THEN
        SELECT pg_temp.pick('', '', '', E'Sales report\n\n', E'#TYPE Row\n')
               || string_agg(pg_temp.field(pg_temp.pick('id', 'Name', 'a-b', 'ab', 'Unit Price',
                                                        'select', 'xmin', 'n' || i),
                                           delimiter, quote, always), delimiter) || E'\n'
        INTO data FROM generate_series(1, width) AS i;
    END IF;
    FOR key IN 70001 .. 70000 + records LOOP
        SELECT data || string_agg(
                   pg_temp.field(CASE i WHEN key_column THEN key::text ELSE pg_temp.value(kinds[i]) END,
                                 delimiter, quote, always), delimiter)
               || line_end || CASE WHEN random() < 0.02 THEN E'# a note\n' ELSE '' END
        INTO data
        FROM generate_series(1, CASE WHEN is_ragged THEN greatest(2, width - 1 + pg_temp.below(3))
                                     ELSE width END) AS i;
    END LOOP;
    data := data || pg_temp.pick('', '', '', '', 'Total' || delimiter || '12', 'Source: us');
END
$$;

CREATE FUNCTION pg_temp.noise() RETURNS text
LANGUAGE sql AS $$
    SELECT string_agg(pg_temp.pick(',', ',', ';', E'\t', '|', ' ', '"', '''', '\', '#', '-', E'\n',
                                   E'\n', E'\n', E'\r\n', 'a', 'id', 'NULL', '1', '2.5', '2022',
                                   '2024-03-04', 'é'), '')
    FROM generate_series(0, pg_temp.below(30))
$$;

-- The keys are looked for in the text of the rows, so any proposal that keeps them passes.
CREATE FUNCTION pg_temp.judge(data text, records int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    proposal record;
    hint text;
    keys int;
BEGIN
    BEGIN
        SELECT * INTO proposal FROM sniff_csv(data);
    EXCEPTION WHEN bad_copy_file_format THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RETURN CASE WHEN hint ~ 'option "\w+"|csv_file' THEN 'refused' ELSE 'no option: ' || SQLERRM END;
    END;
    IF proposal.column_definitions = '' THEN
        RETURN CASE WHEN data ~ '[[:alnum:]]' THEN 'no columns' ELSE 'loads' END;
    END IF;

    EXECUTE format($sql$
        SELECT count(DISTINCT substring(t::text FROM '700\d\d'))
        FROM parse_csv_as(NULL::record, $1, $2) AS t(%s)
    $sql$, proposal.column_definitions) INTO keys USING data, proposal.options;
    RETURN CASE WHEN keys < records THEN 'loses records' ELSE 'loads' END;
EXCEPTION WHEN OTHERS THEN
    RETURN 'fails: ' || SQLERRM;
END
$$;

CREATE TEMP TABLE outcomes AS
SELECT source, data, pg_temp.judge(data, records) AS outcome
FROM (SELECT 'table', (file).* FROM (SELECT pg_temp.table_file() AS file
                                     FROM generate_series(1, 1500) OFFSET 0) AS files
      UNION ALL
      SELECT 'noise', pg_temp.noise(), 0 FROM generate_series(1, 1500)) AS f(source, data, records);

SELECT outcome, to_json(data) FROM outcomes WHERE outcome NOT IN ('loads', 'refused');

-- Refusing must not be how it passes.
SELECT source, avg((outcome = 'loads')::int) > CASE source WHEN 'table' THEN 0.9 ELSE 0.6 END AS mostly_loads
FROM outcomes GROUP BY source ORDER BY source;
