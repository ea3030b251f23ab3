CREATE EXTENSION csvparse;
SELECT csvparse_version();

CREATE TABLE street (id int PRIMARY KEY, "straße" text, "größe" numeric);
CREATE PROCEDURE append(streets street[]) LANGUAGE sql AS 'INSERT INTO street SELECT * FROM unnest(streets)';

CREATE PROCEDURE expect_streets() LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT string_agg(street::text, '' ORDER BY id) FROM street) = '(1,Café§ÿ,1.5)(2,,)';
    TRUNCATE street;
END
$$;

-- The names, the delimiter, the NULL, the comment and the currency are all outside ASCII.
DO $$
DECLARE
    file constant text := E'¶ note\nid§straße§größe\n1§"Café§ÿ"§£1.5\n2§néant§néant\n';
    options constant jsonb := '{"delimiter": "§", "null": "néant", "comment": "¶", "currency_symbol": "£"}';
    utf8 constant bytea := convert_to(file, 'UTF8');
    latin1 constant bytea := convert(utf8, 'UTF8', 'LATIN1');
    utf16 constant bytea := '\xfffe' || decode(regexp_replace(encode(latin1, 'hex'), '..', '\&00', 'g'), 'hex');
BEGIN
    PERFORM load_csv('street', file, options);
    CALL expect_streets();
    PERFORM load_csv('street', utf8, options);
    CALL expect_streets();
    PERFORM load_csv('street', latin1, options || '{"encoding": "windows-1252"}');
    CALL expect_streets();
    INSERT INTO street SELECT * FROM parse_csv_as(NULL::street, utf16, options || '{"encoding": "UTF-16"}');
    CALL expect_streets();
    CALL upsert_from_csv('street', utf8, options => options);
    CALL expect_streets();
    CALL bulk_write_csv(file, 'append', options => options);
    CALL expect_streets();

    ASSERT (SELECT col2 FROM parse_csv('à§é', '§')) = 'é';
    ASSERT parse_csv_json('{"csvData": "à,é"}') #>> '{rows, 0, fields, 1}' = 'é';
    ASSERT (SELECT column_names FROM sniff_csv(convert_to(E'id;straße\n1;é', 'UTF8'))) = '{id,straße}';
END
$$;

-- A stream is in the option's encoding, whatever the client's is.
\copy street from program 'printf "id;stra\337e;gr\366\337e\n1;Caf\351\247\377;1,5\n2;;\n"' (format csvparse, encoding 'latin1', decimal_separator ',')
CALL expect_streets();

-- A byte that is not UTF-8 is refused everywhere, and the euro sign where the database lacks it.
DO $$
DECLARE
    file constant bytea := E'1,caf\\351,\n2,\\303\\251 \\342\\202\\254,\n'::bytea;
    found text;
BEGIN
    PERFORM load_csv('street', file, '{"header": false, "reject_table": "rejects"}');
    SELECT string_agg(sql_error_code || ' ' || raw, '; ' ORDER BY line) INTO found FROM rejects;
    IF getdatabaseencoding() = 'LATIN1' THEN
        ASSERT found = '22021 1,caf\xe9,; 22P05 2,é \xe2\x82\xac,', found;
    ELSE
        ASSERT found = '22021 1,caf\xe9,', found;
        ASSERT (SELECT convert_to("straße", 'UTF8') FROM street) = '\xc3a920e282ac';
    END IF;
END
$$;

-- A declared length counts what the database counts: in SQL_ASCII, bytes.
CREATE TYPE short AS (word varchar(4));
DO $$
BEGIN
    ASSERT (SELECT count(*) FROM check_csv(NULL::short, E'word\ncafé')) = length('café') - 4;
END
$$;
