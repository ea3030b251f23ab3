\set SHOW_CONTEXT never
CREATE SCHEMA bulk_altered_types;
SET search_path = bulk_altered_types, public;

-- A type that changes between two batches stops the job, however deep in the rows it lies.
CREATE TYPE leaf AS (a bigint);
CREATE TYPE branch AS (leaves leaf[]);
CREATE DOMAIN leaf_domain AS leaf;
CREATE TYPE leaf_range AS RANGE (subtype = leaf);
CREATE TABLE leaf_table (a bigint);

CREATE FUNCTION outcome(held text, value text, change text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TYPE item AS (id int, held %s)', held);
    EXECUTE format('CREATE PROCEDURE receive(items item[]) LANGUAGE plpgsql AS %L',
                   format('BEGIN PERFORM items::text; %s; END', change));
    CALL bulk_write(format('SELECT generate_series(1, 2) AS id, %L::%s AS held', value, held),
                    'receive', options => '{"batch_size": 1}');
    RAISE 'both batches were sent';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END
$$;

SET client_min_messages = warning;
SELECT held, outcome(held, value, 'ALTER TYPE leaf ALTER ATTRIBUTE a TYPE text')
FROM (VALUES ('leaf', '(2147483632)'), ('leaf[]', '{(2147483632)}'), ('branch[]', '{"(\"{(2147483632)}\")"}'),
             ('leaf_domain', '(2147483632)'), ('leaf_domain[]', '{(2147483632)}'), ('leaf_range', '["(2147483632)",)'),
             ('leaf_multirange', '{["(2147483632)",)}'), ('bigint', '2147483632')) AS cases(held, value);
SELECT change, outcome('leaf_table', '(2147483632)', change)
FROM unnest(ARRAY['ALTER TABLE leaf_table ALTER a TYPE text', 'ALTER TABLE leaf_table DROP a',
                  'DROP TABLE leaf_table CASCADE', 'TRUNCATE leaf_table']) AS change;

-- So does the type of a parameter.
CREATE TYPE item AS (id int);
CREATE PROCEDURE receive(items item[], extra leaf) LANGUAGE sql AS 'ALTER TYPE leaf ALTER ATTRIBUTE a TYPE text';
CALL bulk_write('SELECT generate_series(1, 2) AS id', 'receive', '{"extra": {"a": 2147483632}}',
                '{"batch_size": 1, "commit": "batch"}');

DROP SCHEMA bulk_altered_types CASCADE;
