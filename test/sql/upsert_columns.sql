-- Whatever writes goes by one rule for the names that no column takes.
\set SHOW_CONTEXT never
CREATE SCHEMA upsert_columns;
SET search_path = upsert_columns, public;
\pset tuples_only on
\pset format unaligned

-- What each way of writing makes of one record, with those that agree on one line.
CREATE FUNCTION written(columns text, header text, record text, options jsonb = '{}') RETURNS SETOF text
LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    data text := header || E'\n' || record || E'\n';
    way text;
    result text;
    results jsonb := '{}';
BEGIN
    FOREACH way IN ARRAY '{load, file, stage, query, bulk file, bulk query}'::text[] LOOP
        BEGIN
            EXECUTE format('CREATE TABLE target (id int PRIMARY KEY, %s)', columns);
            EXECUTE format('CREATE VIEW stage ("%s") AS VALUES (''%s'')',
                           replace(header, ',', '","'), replace(record, ',', ''','''));
            CREATE PROCEDURE keep(rows target[]) LANGUAGE sql AS 'INSERT INTO target SELECT * FROM unnest(rows)';
            CASE way
                WHEN 'load' THEN PERFORM load_csv('target', data, options);
                WHEN 'file' THEN CALL upsert_from_csv('target', data, options => options);
                WHEN 'stage' THEN CALL upsert_from_stage('target', 'stage', options => options);
                WHEN 'query' THEN CALL upsert_from_query('target', 'SELECT * FROM stage', options => options);
                WHEN 'bulk file' THEN CALL bulk_write_csv(data, 'keep', options => options);
                ELSE CALL bulk_write('stage', 'keep', options => options);
            END CASE;
            EXECUTE 'SELECT to_jsonb(t) - ''at'' FROM target AS t' INTO result;
            RAISE '%', result;
        EXCEPTION WHEN OTHERS THEN
            results := results || jsonb_build_object(way, regexp_replace(SQLERRM, 'the (file|stage|query|source)', 'it'));
        END;
    END LOOP;
    RETURN QUERY SELECT CASE count(*) WHEN 6 THEN 'all' ELSE string_agg(key, ', ' ORDER BY key) END || ': ' || value
                 FROM jsonb_each_text(results) GROUP BY value ORDER BY 1;
END $$;

-- A renamed column, and where the hint leads.
SELECT written('amount int', 'id,Total', '1,5');
SELECT written('amount int DEFAULT 0', 'id,Total', '1,5');
SELECT written('amount int', 'id,Total', '1,5', '{"missing_columns": "pad"}');
SELECT written('amount int', 'id,Total', '1,5', '{"columns": {"Total": "amount"}}');
SELECT written('amount int DEFAULT 0', 'id,Total', '1,5', '{"extra_columns": "ignore"}');
SELECT written('amount int DEFAULT 0', 'id,Total', '1,5', '{"columns": {"Total": null}}');
SELECT written('amount int DEFAULT 0', 'id,Total', '1,5', '{"extra_columns": "add"}');
SELECT written('amount int DEFAULT 0', 'id,Total', '1,5', '{"extra_columns": "add", "columns": {"Total": "sum"}}');
SELECT written('amount int DEFAULT 0', 'id,amuont', '1,5', '{"extra_columns": "add"}');

-- With no ordinary column unfilled, the name can't be a new one for any.
SELECT written('amount int', 'id,amount,note', '1,5,x');
SELECT written('at timestamptz DEFAULT now()', 'id,note', '1,x');
SELECT written('batch int', 'id,note', '1,x', '{"set": {"batch": 7}}');
SELECT written('amount int', 'id,amount,note', '1,5,x', '{"extra_columns": "error"}');
SELECT written('batch int', 'id,batch', '1,5', '{"set": {"batch": 7}}');

-- An indicator that was not named.
SELECT written('amount int', 'id,amount,' || name, '1,5,D')
FROM unnest('{op, Op, __op, __$operation, SYS_CHANGE_OPERATION, DML_Action, IsDelete, is_deleted,
              __deleted, _change_type, METADATA$ACTION, __rowMarker__}'::text[]) AS name;
SELECT written('amount int', 'id,amount,op', '1,5,D', '{"extra_columns": "add"}');
SELECT written('amount int', 'id,amount,op', '1,5,x', '{"columns": {"op": null}}');
SELECT written('op text', 'id,op', '1,x');

CREATE TABLE target (id int PRIMARY KEY, amount int);
INSERT INTO target VALUES (1, 5), (2, 6);
CALL upsert_from_csv('target', E'id,Total\n1,7\n');
CALL upsert_from_csv('target', E'id,\n1,7\n');
CALL upsert_from_csv('target', E'op,id,amount\nD,1,5\n');
CALL upsert_from_csv('target', E'op,id,amount\nD,1,5\n', dml_indicator => 'op');

-- An added column is filled in old rows and new, is found again, and goes with a call that fails.
\set add '{"extra_columns": "add"}'
CALL upsert_from_csv('target', E'id,amount,Sales Rep\n2,6,Ann\n3,7,Bob\n', options => :'add');
CALL upsert_from_csv('target', E'id,amount,sales_rep\n2,6,Ann\n', options => :'add');
CALL upsert_from_csv('target', E'id,amount,lost\n2,x,y\n', options => :'add');
CALL upsert_from_csv('target', E'id,amount,Zone,zone\n2,6,a,b\n', options => :'add');
CALL upsert_from_csv('target', E'id,amount,twice,twice\n2,6,a,b\n', options => :'add');
ALTER TABLE target ADD first text, ADD second text;
CALL upsert_from_csv('target', E'id,amount,twice,twice\n2,6,a,b\n',
                     options => '{"extra_columns": "add", "columns": ["id", "amount", "first", "second"]}');
SELECT to_jsonb(t) FROM target AS t ORDER BY id;
SELECT format(E'id,%s\n2,a\n', repeat('long ', 14) || 'name') AS long \gset
CALL upsert_from_csv('target', :'long', options => :'add');
CALL upsert_from_csv('target', :'long', options => :'add');

-- A column that the source lacks is an error only on request, and never one that a call fills by itself.
CREATE TABLE strict (id int PRIMARY KEY, v int, name text, zone text DEFAULT 'a', gone boolean);
\set strict '{"missing_columns": "error", "soft_delete": "gone"}'
CALL upsert_from_csv('strict', E'id,v\n1,1\n', version => 'v');
CALL upsert_from_csv('strict', E'id,v\n1,2\n', version => 'v', options => :'strict');
CALL upsert_from_query('strict', 'SELECT 1 AS id, 2 AS v', version => 'v', options => :'strict');
CALL upsert_from_csv('strict', E'id,v,name\n1,2,x\n', version => 'v', options => :'strict');

-- Only the owner adds columns, and only to a table.
CREATE VIEW narrow AS SELECT id, amount FROM target;
CALL upsert_from_csv('narrow', E'id,amount,more\n2,6,x\n', 'id', options => :'add');
CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CALL upsert_from_csv('part', E'id,more\n2,x\n', options => :'add');
CALL upsert_from_csv('parted', E'id,more\n2,x\n', options => :'add');
CREATE ROLE regress_columns_etl;
GRANT USAGE ON SCHEMA upsert_columns TO regress_columns_etl;
GRANT ALL ON target TO regress_columns_etl;
SET ROLE regress_columns_etl;
CALL upsert_from_csv('target', E'id,amount,more\n2,6,x\n', options => :'add');
CALL upsert_from_csv('target', E'id,amount\n2,6\n', options => :'add');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA upsert_columns CASCADE;
DROP ROLE regress_columns_etl;
